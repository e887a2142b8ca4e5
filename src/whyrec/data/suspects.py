"""Find items that look like postage, fees or bookkeeping rather than products."""

import polars as pl

from whyrec.data.config import DataConfig, setting

_CHARGES = "postage|fees?|surcharges?"
# On an invoice these are charges too, but a film or an app may well have such a name.
_INVOICE_LINES = (
    "carriage|shipping|freight|delivery|handling|packing|charges?|commissions?|discounts?|rebates?|refunds?"
    "|adjust|adjustments?|manual|rounding|debt|vat|tax|gratuity|samples|p p|versandkosten|porto|rabatt"
)
_QUALIFIERS = (
    "and|bank|card|credit|service|admin|next|day|express|standard|overnight|international|domestic|extra"
    "|additional|bad|sales|order|price|cost|costs|entry|misc|payment|late|processing|trade|volume|\\d+"
)


def find_suspects(ids: pl.Series, event_columns: list[str], items: pl.DataFrame) -> dict[str, str]:
    """Id -> name of each item whose whole name is that of a charge; "carriage clock" is a product."""
    names = ids.to_frame("item")
    if "title" in items.columns:
        names = names.join(items.select("item", "title"), on="item", how="left")
    names = names.select("item", name=pl.coalesce(reversed(names.columns)))
    words = pl.col("name").str.to_lowercase().str.replace_all(r"[\W_]+", " ").str.strip_chars()

    is_invoice = bool({"basket", "price"} & set(event_columns)) or {"quantity", "time"} <= set(event_columns)
    other = f"(?:{_CHARGES}|{_INVOICE_LINES}|{_QUALIFIERS})"
    patterns = [rf"^(?:{other} )*(?:{_CHARGES}|bank charges?)(?: {other})*$"]
    if is_invoice:
        patterns.append(rf"^(?:{other} )*(?:{_INVOICE_LINES})(?: {other})*$")
        patterns.append(rf"^(?:\w+ ){{1,2}}(?:{_CHARGES}|commission)$")
    return dict(names.filter(words.str.contains("|".join(patterns))).sort("item").iter_rows())


def suspects_note(suspects: dict[str, str], config: DataConfig) -> str:
    names = sorted(set(suspects.values()))
    return (
        f"Kept, although they look like charges and not products: {', '.join(names[:12])}"
        f"{', ...' * (len(names) > 12)}. To leave them out, set "
        f"{setting('not_products', [*config.not_products, *suspects])}."
    )
