"""The patterns planted in the installs. Each is a term in the log odds of picking an app."""

from collections.abc import Iterable
from functools import cache
from itertools import pairwise, permutations

import numpy as np
from numpy.typing import NDArray

from whyrec.sample.apps import APPS

LogOdds = NDArray[np.float64]

# The categories and apps that each industry, region and size of company leans toward.
LEANINGS = {
    "banking": ("security", "fraud-watch", "risk-models", "archive", "contracts"),
    "education": ("teamwork", "courses", "webinars", "wiki", "surveys"),
    "healthcare": ("people", "bookings", "privacy-desk", "scanner", "audit-log"),
    "logistics": ("operations", "dialer", "customer-portal", "shift-planner"),
    "manufacturing": ("operations", "quotes", "field-service", "territories"),
    "media": ("marketing", "subscriptions", "web-analytics", "file-share"),
    "retail": ("commerce", "inventory", "newsletter", "shift-planner"),
    "software": ("engineering", "subscriptions", "help-desk", "churn-alerts"),
    "Europe": ("privacy-desk", "translator", "carbon-ledger"),
    "North America": ("commissions", "dialer", "lead-scoring"),
    "Asia Pacific": ("live-chat", "approvals", "translator"),
    "Latin America": ("tax-filing", "payments", "live-chat"),
    "small": ("bookkeeping", "calendar", "web-forms"),
    "medium": ("time-off", "dashboards", "expenses"),
    "large": ("single-sign-on", "warehouse", "audit-log", "org-chart"),
}
# Bought together, in any order.
COMPANIONS = (
    ("crm", "backup"),
    ("quotes", "e-sign", "templates"),
    ("invoicing", "payments", "bookkeeping"),
    ("help-desk", "live-chat", "surveys"),
    ("newsletter", "web-forms", "landing-pages"),
    ("inventory", "barcodes", "purchasing"),
    ("team-chat", "video-calls", "calendar"),
    ("payroll", "time-off"),
    ("projects", "timesheets"),
    ("storefront", "product-catalog", "cart-rescue"),
)
# Bought one after another.
SEQUENCES = (
    ("crm", "quotes", "e-sign", "contracts", "archive"),
    ("backup", "audit-log", "disaster-recovery"),
    ("dashboards", "data-sync", "warehouse", "churn-alerts"),
    ("help-desk", "knowledge-base", "answer-bot"),
    ("recruiting", "onboarding", "appraisals"),
    ("storefront", "shipping-labels", "returns"),
    ("issue-tracker", "code-review", "build-runner", "feature-flags"),
    ("uptime-monitor", "on-call", "status-page"),
)
RISING = ("meeting-notes", "call-coach", "passkeys", "copy-assistant")

POSITION = {app.id: position for position, app in enumerate(APPS)}


def _marks(names: Iterable[str]) -> LogOdds:
    """1 for each app that is named, or whose category is."""
    named = set(names)
    return np.array([app.id in named or app.category in named for app in APPS], dtype=np.float64)


def _pulls(pairs: Iterable[tuple[str, str]], strength: float) -> LogOdds:
    """A matrix whose row for one app raises the apps that it leads to."""
    pulls = np.zeros((len(APPS), len(APPS)))
    for owned, wanted in pairs:
        pulls[POSITION[owned], POSITION[wanted]] = strength
    return pulls


PULL_OF_OWNED = _pulls((pair for group in COMPANIONS for pair in permutations(group, 2)), 1.5)
PULL_OF_LATEST = _pulls((pair for sequence in SEQUENCES for pair in pairwise(sequence)), 3.2)
_RISES = _marks(RISING)


@cache
def taste(industry: str, region: str, size: str) -> LogOdds:
    """What such a company wants before it owns anything. The array is shared: do not change it."""
    appeal = np.array([app.appeal for app in APPS])
    leaning = 2.0 * _marks(LEANINGS[industry]) + 1.4 * _marks(LEANINGS[region] + LEANINGS[size])
    return np.asarray(appeal + leaning)


def fashion(progress: float) -> LogOdds:
    """Rising apps are all but unknown until late in the period, then take off."""
    return _RISES * (5.0 * progress**4 - 1.0)
