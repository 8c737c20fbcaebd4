"""All SQL, for SQLite and PostgreSQL alike."""

from benchyard.orchestrator.store.alerts import Alerts
from benchyard.orchestrator.store.analyses import Analyses
from benchyard.orchestrator.store.archives import Archives
from benchyard.orchestrator.store.audits import Audits
from benchyard.orchestrator.store.bisections import Bisections
from benchyard.orchestrator.store.database import Database
from benchyard.orchestrator.store.devices import Devices
from benchyard.orchestrator.store.edits import Edits
from benchyard.orchestrator.store.follow_ups import FollowUps
from benchyard.orchestrator.store.histories import Histories
from benchyard.orchestrator.store.jobs import Jobs
from benchyard.orchestrator.store.leadership import Leadership
from benchyard.orchestrator.store.news import News
from benchyard.orchestrator.store.outbox import Outbox
from benchyard.orchestrator.store.outlook import Outlook
from benchyard.orchestrator.store.projects import Projects
from benchyard.orchestrator.store.queue import Queue
from benchyard.orchestrator.store.readouts import Readouts
from benchyard.orchestrator.store.removal import Removal
from benchyard.orchestrator.store.results import Results
from benchyard.orchestrator.store.schedules import Schedules
from benchyard.orchestrator.store.sheets import Sheets
from benchyard.orchestrator.store.snapshots import Snapshots
from benchyard.orchestrator.store.tokens import Tokens
from benchyard.orchestrator.store.uploads import Uploads
from benchyard.orchestrator.store.vitals import Vitals


class Store:
    def __init__(self, url: str) -> None:
        """Opens the database, and creates or upgrades its tables."""
        self.database = Database(url)
        self.devices = Devices(self.database)
        self.jobs = Jobs(self.database)
        self.queue = Queue(self.database)
        self.leadership = Leadership(self.database)
        self.snapshots = Snapshots(self.database)
        self.results = Results(self.database)
        self.sheets = Sheets(self.database)
        self.outlook = Outlook(self.database)
        self.uploads = Uploads(self.database)
        self.projects = Projects(self.database)
        self.histories = Histories(self.database)
        self.analyses = Analyses(self.database)
        self.audits = Audits(self.database)
        self.readouts = Readouts(self.database)
        self.alerts = Alerts(self.database)
        self.edits = Edits(self.database)
        self.removal = Removal(self.database)
        self.archives = Archives(self.database)
        self.schedules = Schedules(self.database)
        self.bisections = Bisections(self.database)
        self.follow_ups = FollowUps(self.database)
        self.news = News(self.database)
        self.tokens = Tokens(self.database)
        self.outbox = Outbox(self.database)
        self.vitals = Vitals(self.database)

    def close(self) -> None:
        self.database.close()
