"""Takes in results that were measured elsewhere: all of an upload, or none of it."""

import re
import shutil
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import IO

from benchyard import limits
from benchyard.errors import InvalidInput, TooLarge
from benchyard.formats.imported import Imported
from benchyard.models import ImportOptions, Job, Revision, Upload, UploadedJob
from benchyard.models.documents import parse_json
from benchyard.orchestrator.access.grant import current
from benchyard.orchestrator.arrivals import as_parcel, from_upload, parts
from benchyard.orchestrator.history.lineage import Lineage
from benchyard.orchestrator.idempotency import within
from benchyard.orchestrator.store import Store
from benchyard.orchestrator.store.archives import MAGIC
from benchyard.workers.site import Site

_JSON_OBJECT = re.compile(rb"(\xef\xbb\xbf|\xff\xfe)?[\s\0]*\{")


class Intake:
    def __init__(self, store: Store, site: Site) -> None:
        self._store, self._site = store, site
        self.last_used = 0.0
        """On the monotonic clock."""

    def upload(self, upload: Upload, idempotency_key: str | None = None) -> UploadedJob:
        options = ImportOptions(project=upload.project, name=upload.name)
        return self._take([from_upload(upload)], options, idempotency_key)

    def import_file(
        self, file: IO[bytes], options: ImportOptions, idempotency_key: str | None = None
    ) -> UploadedJob:
        """Another tool's file, an archive of such files, an upload, or a full export."""
        from benchyard.formats.reading import read_files

        file.seek(0)
        content = file.read(len(MAGIC))
        if content == MAGIC:
            return self._restore(file, options)
        content += file.read(limits.IMPORT_BYTES)
        if len(content) > limits.IMPORT_BYTES:
            raise TooLarge(f"an import may have {limits.IMPORT_BYTES // 2**20} MiB")
        if not options.format and (upload := _as_upload(content)):
            named = {"project": upload.project, "name": upload.name}
            options = ImportOptions(**named | options.model_dump(exclude_none=True))
            return self._take([from_upload(upload)], options, idempotency_key)
        return self._take(read_files({"": content}, options.format), options, idempotency_key)

    def _take(
        self, files: Sequence[Imported], options: ImportOptions, idempotency_key: str | None
    ) -> UploadedJob:
        project = self._store.projects.get(options.project or "default")
        current().require("write", project.project)
        lineage = Lineage(project, self._site)
        if project.repository:
            origins = {x.origin or each.origin for each in files for x in each.cases}
            named = {(options.commit or x.commit, options.branch or x.branch) for x in origins}
            lineage.refresh([Revision(commit=commit, branch=branch) for commit, branch in named])
        parcels = [as_parcel(x, options, lineage.of_upload) for each in files for x in parts(each)]
        if project.repository:
            self._store.projects.place_commits(
                project.project, {commit for commit, _ in named if commit}, lineage.places
            )
        return self._job(
            *self._store.uploads.add(
                project.project, options.name, parcels, within(project.project, idempotency_key)
            )
        )

    def _restore(self, file: IO[bytes], options: ImportOptions) -> UploadedJob:
        # It can hold anything, settings and schedules too.
        current().require("admin")
        for name in options.model_dump(exclude_none=True, exclude={"project"}):
            raise InvalidInput((name, "cannot be changed in a full export"))
        file.seek(0)
        with tempfile.TemporaryDirectory() as folder:
            with (path := Path(folder, "export.db")).open("wb") as copy:
                shutil.copyfileobj(file, copy)
            job_id, repeated = self._store.archives.read(path, options.project)
        return self._job(self._store.jobs.get(job_id), repeated)

    def _job(self, job: Job, repeated: int) -> UploadedJob:
        self.last_used = time.monotonic()
        return UploadedJob(**vars(job), repeated=repeated)


def _as_upload(content: bytes) -> Upload | None:
    if not _JSON_OBJECT.match(content) or len(content) > limits.BODY_BYTES:
        return None
    try:
        document = parse_json(content)
    except InvalidInput:
        return None
    return Upload.read(document) if {"device", "results"} <= document.keys() else None
