"""The Python client of a Benchyard service."""

import time
from collections.abc import Mapping
from itertools import islice
from typing import IO, Any
from urllib.parse import quote

from pydantic import BaseModel, RootModel
from pydantic_core import to_json, to_jsonable_python

from benchyard.connection import Connection
from benchyard.models import (
    Alert,
    AlertQuery,
    BenchmarkInfo,
    Bisection,
    BisectionRequest,
    Change,
    Comparison,
    Deed,
    Device,
    Edit,
    ExportQuery,
    Firing,
    ImportOptions,
    Job,
    JobRequest,
    Mute,
    MuteRequest,
    NewTarget,
    NewToken,
    Notice,
    Page,
    Plan,
    Point,
    Preview,
    PreviewQuery,
    Project,
    ProjectSettings,
    Rename,
    Result,
    ResultDetail,
    Schedule,
    ScheduleChange,
    ScheduleRequest,
    Series,
    SeriesQuery,
    Snapshot,
    Target,
    TargetRequest,
    Token,
    TokenRequest,
    Triage,
    Upload,
    UploadedJob,
)
from benchyard.models.cluster import Cluster, Joiner

type _Mapping = Mapping[str, Any]
_NONE: _Mapping = {}
_POLL_SECONDS = 0.1


class Client(Connection):
    """Without a URL or a token, it finds them as the command line does.

    Refusals raise `benchyard.errors.BenchyardError` or one of its subclasses.
    """

    def submit(self, job: JobRequest | _Mapping, idempotency_key: str | None = None) -> Job:
        return self._call(Job, "POST", "/jobs", **_body(job, idempotency_key))

    def plan(self, job: JobRequest | _Mapping) -> Plan:
        """A dry run."""
        return self._call(Plan, "POST", "/jobs", params={"dry_run": True}, **_body(job))

    def job(self, job: Job | int) -> Job:
        return self._call(Job, "GET", f"/jobs/{_id(job)}")

    def jobs(self, limit: int = 100, project: str | None = None) -> list[Job]:
        """Newest first."""
        return list(islice(self._list(Page[Job], "/jobs", limit, project=project), limit))

    def wait(self, job: Job | int, timeout: float | None = None) -> Job:
        """The job once it has ended. After `timeout` seconds: TimeoutError, and the job goes on."""
        started = time.monotonic()
        while not (job := self.job(job)).ended:
            waited = time.monotonic() - started
            if timeout is not None and waited >= timeout:
                raise TimeoutError(f"job {job.id} is still {job.state} after {timeout:g} s")
            # Less and less often, as each request takes a little of the service's CPU.
            time.sleep(min(max(waited / 50, _POLL_SECONDS), 2))
        return job

    def cancel(self, job: Job | int) -> Job:
        return self._call(Job, "POST", f"/jobs/{_id(job)}/cancel")

    def results(self, job: Job | int) -> list[Result]:
        return list(self._list(Page[Result], f"/jobs/{_id(job)}/results"))

    def result(self, result: Result | int) -> ResultDetail:
        """With its samples, log and environment."""
        return self._call(ResultDetail, "GET", f"/results/{_id(result)}")

    def comparison(self, job: Job | int) -> Comparison:
        """The verdicts of a job that has a `baseline` or `against`."""
        return self._call(Comparison, "GET", f"/jobs/{_id(job)}/comparison")

    def report(self, job: Job | int) -> str:
        """One HTML page that works offline."""
        with self._answer("GET", f"/jobs/{_id(job)}/report") as response:
            return response.read().decode()

    def snapshot(self, archive: IO[bytes]) -> Snapshot:
        """Send a tar archive, which a job can then name as a revision."""
        archive.seek(0)
        return self._call(Snapshot, "POST", "/snapshots", content=archive)

    def devices(self) -> list[Device]:
        return list(self._list(Page[Device], "/devices"))

    def drain(self, device_id: int, drain: bool = True) -> Device:
        return self._call(Device, "PATCH", f"/devices/{device_id}", json={"drain": drain})

    def forget_device(self, device_id: int) -> None:
        self._delete(f"/devices/{device_id}")

    def cluster(self, joiner: Joiner) -> Cluster | None:
        """For `benchyard worker`."""
        answer = RootModel[Cluster | None]
        return self._call(answer, "POST", "/nodes/join", json=joiner.model_dump(), timeout=5).root

    def benchmarks(self) -> list[BenchmarkInfo]:
        return list(self._list(Page[BenchmarkInfo], "/benchmarks"))

    def delete_job(self, job: Job | int) -> None:
        self._delete(f"/jobs/{_id(job)}")

    def upload(self, upload: Upload | _Mapping, idempotency_key: str | None = None) -> UploadedJob:
        return self._call(UploadedJob, "POST", "/results", **_body(upload, idempotency_key))

    def import_file(
        self, file: IO[bytes], options: ImportOptions | _Mapping = _NONE
    ) -> UploadedJob:
        """Another tool's file, an archive of such files, or a full export."""
        file.seek(0)
        return self._call(UploadedJob, "POST", "/imports", content=file, params=_document(options))

    def export(self, file: IO[bytes], query: ExportQuery | _Mapping = _NONE) -> None:
        self._download(file, "GET", "/export", params=_document(query))

    def export_fully(self, file: IO[bytes], project: str | None = None) -> None:
        self._download(file, "POST", "/export/full", params={"project": project})

    def series(self, query: SeriesQuery | _Mapping = _NONE) -> list[Series]:
        return list(self._list(Page[Series], "/series", **_document(query)))

    def one_series(self, series_id: int) -> Series:
        return self._call(Series, "GET", f"/series/{series_id}")

    def history(self, series: Series | int, branch: str | None = None) -> list[Point]:
        """Oldest first."""
        return list(self._list(Page[Point], f"/series/{_id(series)}/history", branch=branch))

    def changes(self, series: Series | int, branch: str | None = None) -> list[Change]:
        return list(self._list(Page[Change], f"/series/{_id(series)}/changes", branch=branch))

    def compare(self, base: Job | int | None, head: Job | int, **query: Any) -> Comparison:
        """Stored jobs. Without a base, the head's history. The rest is as for `GET /compare`."""
        sides = {"base": base and _id(base), "head": _id(head)}
        return self._call(Comparison, "GET", "/compare", params=query | sides)

    def rename(self, series: Series | int, rename: Rename | _Mapping) -> Edit:
        return self._call(Edit, "POST", f"/series/{_id(series)}/rename", **_body(rename))

    def join(self, series: Series | int, into: Series | int, reason: str) -> Edit:
        join = {"into": _id(into), "reason": reason}
        return self._call(Edit, "POST", f"/series/{_id(series)}/join", **_body(join))

    def exclude(self, result: Result | int, reason: str) -> Edit:
        return self._call(Edit, "POST", f"/results/{_id(result)}/exclude", json={"reason": reason})

    def edits(self, project: str | None = None) -> list[Edit]:
        return list(self._list(Page[Edit], "/edits", project=project))

    def undo(self, edit: Edit | int) -> Edit:
        return self._call(Edit, "DELETE", f"/edits/{_id(edit)}")

    def alerts(self, query: AlertQuery | _Mapping = _NONE) -> list[Alert]:
        """Newest first."""
        return list(self._list(Page[Alert], "/alerts", 1000, **_document(query)))

    def alert(self, alert: Alert | int) -> Alert:
        return self._call(Alert, "GET", f"/alerts/{_id(alert)}")

    def triage(self, alert: Alert | int, triage: Triage | _Mapping) -> Alert:
        return self._call(Alert, "PATCH", f"/alerts/{_id(alert)}", **_body(triage))

    def mute(self, request: MuteRequest | _Mapping) -> Mute:
        return self._call(Mute, "POST", "/mutes", **_body(request))

    def mutes(self, project: str | None = None) -> list[Mute]:
        return list(self._list(Page[Mute], "/mutes", project=project))

    def unmute(self, mute: Mute | int) -> Mute:
        return self._call(Mute, "DELETE", f"/mutes/{_id(mute)}")

    def projects(self) -> list[Project]:
        return list(self._list(Page[Project], "/projects"))

    def project(self, name: str) -> Project:
        return self._call(Project, "GET", _project_path(name))

    def change_project(self, name: str, settings: ProjectSettings | _Mapping) -> Project:
        return self._call(Project, "PATCH", _project_path(name), **_body(settings))

    def delete_project(self, name: str) -> None:
        self._delete(_project_path(name))

    def schedules(self, project: str | None = None) -> list[Schedule]:
        return list(self._list(Page[Schedule], "/schedules", project=project))

    def add_schedule(self, request: ScheduleRequest | _Mapping) -> Schedule:
        return self._call(Schedule, "POST", "/schedules", **_body(request))

    def change_schedule(
        self, schedule: Schedule | int, change: ScheduleChange | _Mapping
    ) -> Schedule:
        return self._call(Schedule, "PATCH", f"/schedules/{_id(schedule)}", **_body(change))

    def delete_schedule(self, schedule: Schedule | int) -> None:
        self._delete(f"/schedules/{_id(schedule)}")

    def run_schedule(self, schedule: Schedule | int) -> Job:
        return self._call(Job, "POST", f"/schedules/{_id(schedule)}/run")

    def firings(self, schedule: Schedule | int, limit: int = 100) -> list[Firing]:
        """Newest first."""
        return list(
            islice(self._list(Page[Firing], f"/schedules/{_id(schedule)}/firings", limit), limit)
        )

    def preview(self, query: PreviewQuery | _Mapping) -> Preview:
        return self._call(Preview, "GET", "/schedules/preview", params=_document(query))

    def bisect(self, request: BisectionRequest | _Mapping) -> Bisection:
        return self._call(Bisection, "POST", "/bisections", **_body(request))

    def bisection(self, bisection: Bisection | int) -> Bisection:
        return self._call(Bisection, "GET", f"/bisections/{_id(bisection)}")

    def cancel_bisection(self, bisection: Bisection | int) -> Bisection:
        return self._call(Bisection, "POST", f"/bisections/{_id(bisection)}/cancel")

    def add_target(self, request: TargetRequest | _Mapping) -> NewTarget:
        return self._call(NewTarget, "POST", "/targets", **_body(request))

    def targets(self) -> list[Target]:
        return list(self._list(Page[Target], "/targets"))

    def remove_target(self, target: Target | int) -> None:
        self._delete(f"/targets/{_id(target)}")

    def test_target(self, target: Target | int) -> Notice:
        return self._call(Notice, "POST", f"/targets/{_id(target)}/test")

    def notices(self, limit: int = 100) -> list[Notice]:
        """Newest first."""
        return list(islice(self._list(Page[Notice], "/notices", limit), limit))

    def add_token(self, request: TokenRequest | _Mapping) -> NewToken:
        return self._call(NewToken, "POST", "/tokens", **_body(request))

    def tokens(self) -> list[Token]:
        return list(self._list(Page[Token], "/tokens"))

    def revoke_token(self, token: Token | int) -> Token:
        return self._call(Token, "DELETE", f"/tokens/{_id(token)}")

    def audit(self, token: str | None = None, limit: int = 100) -> list[Deed]:
        """Newest first."""
        return list(islice(self._list(Page[Deed], "/audit", limit, token=token), limit))


def _document(given: BaseModel | _Mapping) -> Any:
    if isinstance(given, BaseModel):
        return given.model_dump(mode="json", exclude_unset=True)
    return to_jsonable_python(given)


def _body(given: BaseModel | _Mapping, idempotency_key: str | None = None) -> dict[str, Any]:
    """NaN is sent as it is, so that the service can say where it stands."""
    is_model = isinstance(given, BaseModel)
    content = to_json(_document(given) if is_model else given, inf_nan_mode="constants")
    headers = {"Idempotency-Key": idempotency_key} if idempotency_key else {}
    return {"content": content, "headers": headers}


def _project_path(name: str) -> str:
    # Dots too, or a project called `..` would be another path.
    return "/projects/" + quote(name, safe="").replace(".", "%2E")


def _id(thing: Any) -> int:
    return int(getattr(thing, "id", thing))
