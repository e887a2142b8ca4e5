"""What the Data page shows, in the words of someone who keeps a spreadsheet."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from whyrec.data.formats.files import TABLE_SUFFIXES
from whyrec.data.schema import TABLES
from whyrec.model.model import Model
from whyrec.service.access import Caller
from whyrec.service.freshness import freshness
from whyrec.service.limits import Limits
from whyrec.service.uploads.folder import Uploads
from whyrec.service.uploads.reading import Findings, plain
from whyrec.service.uploads.settings import UNUSED
from whyrec.service.versions import versions

TABLE_NAMES = {
    "events": "Orders or ratings",
    "deals": "Deals, won and lost",
    "users": "Customers",
    "items": "Products or partners",
    "links": "Who knows whom",
    "tags": "Tags",
    "opinions": "Opinions",
}
_ROLES = {
    "user": "Customer",
    "item": "Product",
    "time": "Date",
    "basket": "Order number",
    "price": "Price of one",
    "amount": "Total of the line",
    "title": "Product’s name",
    "user_title": "Customer’s name",
    "item_title": "Partner’s name",
    "kind": "Kind of event",
    "review": "Text of a review",
    "sensitive": "Is sensitive (yes or no)",
    "private": "Is private (yes or no)",
    "email": "Customer’s e-mail",
    "strength": "Strength or count",
    "value": "Value of the event",
    "refunded": "Quantity refunded",
    "status": "Order status",
    "taken": "Was bought (yes or no)",
    "cancelled": "Was cancelled (yes or no)",
    "won": "Won or lost",
    "deal": "Deal number",
}
_ROLES_OF = {
    "deals": {"item": "Partner or seller", "time": "Closing date"},
    "users": {"title": "Customer’s name"},
    "items": {"item": "Product or partner", "title": "Its name"},
}
_DETAILS = {
    "category": "A detail: one category",
    "list": "A detail: several values",
    "number": "A detail: a number",
    "text": "A detail: free text",
}
_PIECE_BYTES = 512 * 1024  # half of what nginx lets through by default


def data_page(uploads: Uploads, limits: Limits, caller: Caller, model: Model | None) -> dict[str, Any]:
    """An upload quotes the files' cells, so only those who may upload see it."""
    may_upload = "admin" in caller.scopes
    upload = uploads.current() if may_upload else None
    values: dict[str, Any] = {
        "may_upload": may_upload,
        "upload": upload,
        "problem": upload and upload.findings and _problem(upload.findings),
        "sizes": uploads.sizes(upload) if upload else {},
        "table_names": TABLE_NAMES,
        "uses": {table: _uses(table) for table in TABLES},
        "required": {name: table.required for name, table in TABLES.items()},
        "accept": ",".join((*TABLE_SUFFIXES, ".gz")),
        "piece_bytes": min(limits.body_bytes, _PIECE_BYTES),
        "upload_bytes": limits.upload_bytes,
        "has_model": model is not None,
        "built": model and upload and upload.fitted and upload.is_source_of(model.report.origin),
    }
    return values | (_of_model(model) | _history(uploads, model, may_upload) if model else {})


def _problem(found: Findings) -> str | None:
    """In the names that the page's choices have."""
    labels = _uses(found.sheets[0].table if found.sheets else "events")
    problem = re.sub(r"^The \w+ table \((.+?)\) has", r"\1 has", found.problem or "")
    problem = problem.replace("could hold the events", "could hold the orders")
    named = r"(?<=no column for )'(\w+)'|(?<=could be the )(\w+)"
    return re.sub(named, lambda role: f"“{labels.get(role[1] or role[2], role[0])}”", problem) or None


def _uses(table: str) -> dict[str, str]:
    labels, schema = _ROLES | _ROLES_OF.get(table, {}), TABLES[table]
    roles = {role: labels.get(role, role.capitalize()) for role in schema.roles}
    return roles | (_DETAILS if schema.has_attributes else {}) | {UNUSED: "Not used"}


def _history(uploads: Uploads, model: Model, may_upload: bool) -> dict[str, Any]:
    """Why a refresh failed may quote the export."""
    last, data = freshness(uploads.model, model).last_refresh, Path(model.report.origin.data).absolute()
    if last and not may_upload:
        last = last.discreet()
    return {
        "last": last and replace(last, reason=plain(last.reason, uploads.root)),
        "versions": versions(uploads.model) if may_upload else [],
        "has_kept": data.parent == uploads.root and data.is_dir(),
    }


def _of_model(model: Model) -> dict[str, Any]:
    corpus, rates = model.engine.corpus, model.report.hit_rates
    subject = "requests" if "requests" in rates and corpus.two_sided else next(iter(rates), "")
    deals = corpus.deals.attributes
    needs = {name: deals.exact(0, name)[:1] for name, kind in deals.kinds.items() if kind in ("category", "list")}
    return {
        "rates": rates.get(subject),
        "rated_deals": subject == "requests",
        "untested": model.report.validation.partition(". ")[0].removesuffix("."),
        "counts": [corpus.words.count_users(len(model.users)), corpus.words.count_items(len(model.items))],
        "first_needs": dict([(name, list(values)) for name, values in needs.items() if values][:1]),
    }
