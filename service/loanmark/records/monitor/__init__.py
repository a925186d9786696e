"""The monitor: what a model has decided, how its applicants have drifted, and how its loans did.

`reading` fetches the records as pages of arrays, and `report` hands each page to the trackers.
"""

from loanmark.records.monitor.challenger import Challenger
from loanmark.records.monitor.report import Monitor, monitor_version

__all__ = ["Challenger", "Monitor", "monitor_version"]
