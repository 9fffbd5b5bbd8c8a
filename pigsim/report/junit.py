"""A check as JUnit XML: a test case for each counter on each scenario."""

import re
from xml.etree import ElementTree

from pigsim.harness.regression.findings import BaselineCheck
from pigsim.report.check import description

# A baseline that cannot be compared with is no regression, so those cases are skipped.
_ELEMENT_OF = {"worse": "failure", "failed": "error", "stale": "skipped"}
_NOT_IN_XML = re.compile("[^\t\n\r -\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


def check_junit(check: BaselineCheck) -> str:
    root = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(root, "testsuite", name="pigsim check")
    properties = ElementTree.SubElement(suite, "properties")
    for label in check.labels.values():
        ElementTree.SubElement(properties, "property", name="checked", value=label)
    for finding in check.findings:
        case = ElementTree.SubElement(
            suite, "testcase", classname=finding.counter, name=finding.scenario
        )
        if finding.status in _ELEMENT_OF and not check.updated:
            message = description(finding)
            ElementTree.SubElement(
                case, _ELEMENT_OF[finding.status], message=message
            ).text = message
    suite.set("tests", str(len(check.findings)))
    for total, element in (("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
        suite.set(total, str(len(suite.findall(f"testcase/{element}"))))
    ElementTree.indent(root)
    text = _NOT_IN_XML.sub("\ufffd", ElementTree.tostring(root, "unicode"))
    return f'<?xml version="1.0" encoding="utf-8"?>\n{text}\n'
