"""Projects' settings, and what jobs teach about their repositories."""

from collections.abc import Sequence

from benchyard.errors import BuildFailed, InvalidInput, NotFound
from benchyard.models import JobRequest, Page, Project, ProjectSettings
from benchyard.models.project import Allowed
from benchyard.orchestrator.history.lineage import Lineage, default_names
from benchyard.orchestrator.masking import masked
from benchyard.orchestrator.plan import Checkout
from benchyard.orchestrator.revisions import check_location
from benchyard.orchestrator.store import Store
from benchyard.workers.site import Site
from benchyard.workers.sources import git


class Projects:
    def __init__(self, store: Store, site: Site) -> None:
        self._store, self._site = store, site

    def all(self, limit: int, cursor: str | None = None) -> Page[Project]:
        names = [name for name in self._store.projects.names() if name > (cursor or "")]
        items = [self._described(name) for name in names[:limit]]
        return Page(items=items, next=names[limit - 1] if names[limit:] else None)

    def get(self, name: str) -> Project:
        if name not in self._store.projects.names():
            raise NotFound(f"there is no project {name!r}")
        return self._described(name)

    def change(self, name: str, settings: ProjectSettings) -> Project:
        """Only what is stated changes."""
        stored = self._store.projects
        before, values = stored.get(name), settings.model_dump(exclude_unset=True)
        if settings.allowed:
            values["allowed"] = settings.allowed.model_dump()
        if "repository" in values:
            values["repository_branch"] = self._default_branch_at(settings.repository)
        stored.change(name, values)
        after = stored.get(name)
        if default_names(after) != default_names(before) or "default_branch" in values:
            stored.set_default_names(name, default_names(after))
        if settings.repository:
            places = Lineage(after, self._site).places
            stored.place_commits(name, stored.commits_measured(name), places)
            stored.reorder(name)
        while settings.keep_samples_days is not None and self._store.removal.thin():
            pass
        return self._described(name)

    def delete(self, name: str) -> None:
        self._store.removal.delete_project(name)

    def place(self, request: JobRequest, checkouts: Sequence[Checkout]) -> None:
        """Says which history a job's results enter, and notes its commit's place there."""
        checkout, stored = checkouts[-1], self._store.projects
        if request.is_comparison or checkout.error:
            return
        project, location = stored.get(request.project), request.source.git or request.source.folder
        revision = checkout.revision
        lineage = Lineage(project, self._site, location if revision and revision.commit else None)
        checkout.history = lineage.of_job(revision)
        if checkout.history is not None and revision and revision.commit:
            if location and not project.repository:
                learnt = {"repository": location, "repository_branch": lineage.repository_branch}
                stored.change(project.project, learnt)
            stored.place_commits(project.project, [revision.commit], lineage.places)

    def _default_branch_at(self, location: str | None) -> str | None:
        if location is None:
            return None
        check_location(location, "repository")
        try:
            repository = git.up_to_date(location, ["HEAD"], self._site)
            repository.run("rev-parse", "--git-dir")
        except BuildFailed as failure:
            raise InvalidInput(("repository", str(failure))) from None
        return git.branch_name(repository.default_branch() or "")

    def _described(self, name: str) -> Project:
        x = self._store.projects.get(name)
        return Project(
            name=name,
            repository=x.repository and git.without_credentials(x.repository),
            default_branch=x.default_branch or x.repository_branch,
            watched=x.watched,
            allowed=Allowed(**masked(x.allowed)) if x.allowed else None,
            keep_samples_days=x.keep_samples_days,
        )
