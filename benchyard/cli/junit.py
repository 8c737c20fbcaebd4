"""JUnit XML, which CI systems show as tests. A case fails here if it fails the run."""

from collections.abc import Collection, Sequence
from xml.etree import ElementTree

from benchyard.cli.comparison_table import change
from benchyard.cli.exit_status import fails, is_fault
from benchyard.cli.output import harmless
from benchyard.models import Comparison, Job, Result
from benchyard.models.wording import case_name, quantity


def as_junit(
    job: Job, results: Sequence[Result], comparison: Comparison | None, fail_on: Collection[str]
) -> bytes:
    suite = ElementTree.Element("testsuite", name=harmless(job.name or job.project))

    def add(name: str, device: str, tag: str | None, message: str, seconds: float | None) -> None:
        names = {"classname": harmless(f"benchyard.{device}"), "name": harmless(name)}
        case = ElementTree.SubElement(suite, "testcase", names, time=f"{seconds or 0:.9f}")
        text = harmless(message)
        summary = {"message": text.partition("\n")[0]} if tag else {}
        ElementTree.SubElement(case, tag or "system-out", summary).text = text

    faults = {result.id for result in results if is_fault(result, fail_on)}
    for item in comparison.items if comparison else ():
        tag = (
            "failure"
            if fails(item, fail_on)
            else "skipped"
            if item.verdict in ("inconclusive", "removed")
            else None
        )
        if item.verdict != "wrong" and faults & {item.base_result, item.head_result}:
            tag = "error"
        ratio, interval = change(item)
        message = " ".join(
            filter(None, [item.verdict, ratio, interval and f"({interval})", item.reason])
        )
        seconds = item.head if item.metric == "time" else None
        add(case_name(item), item.device.device_class, tag, message, seconds)
    for result in () if comparison else results:
        time = result.metrics.get("time")
        tag = {"ok": None, "wrong": "failure"}.get(
            result.status, "error" if result.id in faults else "skipped"
        )
        message = quantity(time.value, "s") if time else f"{result.status}: {result.error or ''}"
        add(
            case_name(result),
            result.device.device_class,
            tag,
            message,
            time.value if time else None,
        )

    suite.set("tests", str(len(suite)))
    for count, kind in (("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
        suite.set(count, str(len(suite.findall(f"testcase/{kind}"))))
    document = ElementTree.Element("testsuites")
    document.append(suite)
    ElementTree.indent(document)
    return bytes(ElementTree.tostring(document, "utf-8", xml_declaration=True))
