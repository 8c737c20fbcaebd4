"""The documents that users send and receive."""

from benchyard.models.access import Deed, NewToken, Token, TokenRequest
from benchyard.models.alert import Alert, AlertQuery, Moved, Mute, MuteRequest, Triage
from benchyard.models.benchmark import BenchmarkInfo, Parameter
from benchyard.models.bisection import Bisection, BisectionRequest, Probe
from benchyard.models.comparison import BreakEven, Compared, CompareQuery, Comparison, Geomean
from benchyard.models.device import Device, DeviceChange
from benchyard.models.history import Change, Edit, Join, Point, Rename, Series, SeriesQuery
from benchyard.models.job import Counts, Job, Plan, PlannedTrial, Waiting
from benchyard.models.notice import NewTarget, Notice, Target, TargetRequest
from benchyard.models.page import Page
from benchyard.models.project import Project, ProjectSettings
from benchyard.models.request import BenchmarkEntry, DeviceSelector, JobRequest, Measure
from benchyard.models.result import Extreme, Metric, MetricDetail, Result, ResultDetail
from benchyard.models.schedule import (
    Firing,
    Preview,
    PreviewQuery,
    Schedule,
    ScheduleChange,
    ScheduleRequest,
)
from benchyard.models.source import Asset, Revision, Snapshot, Source
from benchyard.models.upload import ExportQuery, ImportOptions, Upload, UploadedJob

__all__ = [
    "Alert",
    "AlertQuery",
    "Asset",
    "BenchmarkEntry",
    "BenchmarkInfo",
    "Bisection",
    "BisectionRequest",
    "BreakEven",
    "Change",
    "CompareQuery",
    "Compared",
    "Comparison",
    "Counts",
    "Deed",
    "Device",
    "DeviceChange",
    "DeviceSelector",
    "Edit",
    "ExportQuery",
    "Extreme",
    "Firing",
    "Geomean",
    "ImportOptions",
    "Job",
    "JobRequest",
    "Join",
    "Measure",
    "Metric",
    "MetricDetail",
    "Moved",
    "Mute",
    "MuteRequest",
    "NewTarget",
    "NewToken",
    "Notice",
    "Page",
    "Parameter",
    "Plan",
    "PlannedTrial",
    "Point",
    "Preview",
    "PreviewQuery",
    "Probe",
    "Project",
    "ProjectSettings",
    "Rename",
    "Result",
    "ResultDetail",
    "Revision",
    "Schedule",
    "ScheduleChange",
    "ScheduleRequest",
    "Series",
    "SeriesQuery",
    "Snapshot",
    "Source",
    "Target",
    "TargetRequest",
    "Token",
    "TokenRequest",
    "Triage",
    "Upload",
    "UploadedJob",
    "Waiting",
]
