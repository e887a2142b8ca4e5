"""One shop, written out in random combinations of languages, shapes and rows that are no sale."""

import json
import random
from datetime import date, timedelta

import polars as pl
import pytest

import whyrec
from whyrec.data.schema import TABLES
from whyrec.model.fit import prepare

PRODUCTS = ["Anchor", "Buoy", "Cleat", "Davit", "Ensign", "Fender", "Gaff", "Hawser", "Jib", "Keel", "Lanyard", "Mast"]
FIELDS = ("order", "user", "day", "item", "count", "status", "type")
# The headers of `FIELDS`; then a sale, two words for no sale, an invoice, a credit note, nobody, and postage.
LANGUAGES = [
    "Order #|Client ID|Placed at|Item code|Qty|Order state|Doc type|Fulfilled|Canceled|wc-failed|Invoice|Credit Memo"
    "|Walk-in Customer|Express shipping",
    "Auftragsnr.|Debitor|Belegdatum|Art.-Nr.|Anzahl|Auftragsstatus|Belegart|Versendet|Storniert|Abgelehnt|Rechnung"
    "|Gutschrift|Laufkundschaft|Versandkosten",
    "Numéro de facture|Réf. client|Date de facture|Produit|Qté|Statut|Type de pièce|Livrée|Annulée|Remboursée|Facture"
    "|Avoir|Client de passage|Frais de port",
    "Núm. pedido|Cód. cliente|Fecha del pedido|Artículo|Unidades|Estado|Tipo de documento|Entregado|Anulado|Fallido"
    "|Factura|Abono|Público en general|Gastos de envío",
    "Nº da encomenda|Cliente|Data da compra|Produto|Qtd|Situação|Tipo|Entregue|Cancelado|Estornado|Venda|Devolução"
    "|Consumidor final|Frete",
    "N. ordine|Codice cliente|Data ordine|Codice articolo|Q.tà|Stato ordine|Tipo documento|Spedito|Annullato"
    "|Rimborsato|Fattura|Nota di credito|Cliente occasionale|Spese di spedizione",
    "Ordernummer|Klantnummer|Besteldatum|Artikelcode|Aantal|Bestelstatus|Soort|Verzonden|Geannuleerd|Mislukt|Factuur"
    "|Creditnota|Passant|Verzendkosten",
]


def clean_orders():
    dice = random.Random(0)
    return [
        {
            "order": f"A{700 + number}",
            "user": f"K{number % 15 + 10}",
            "day": str(date(2025, 2, 1) + timedelta(3 * number)),
            "lines": [(item, dice.randint(1, 3)) for item in dice.sample(PRODUCTS[number % 3 :][:9], 1 + number % 4)],
        }
        for number in range(52)
    ]


def with_noise(orders, words, dice):
    """More orders and lines, none of which is a sale to a customer."""
    done, cancelled, failed, invoice, credit, nobody, postage = words
    orders = [order | {"status": done, "type": invoice} for order in orders]
    real, fields = list(orders), ["order", "user", "day"]
    if dice.random() < 0.6:
        fields.append("status")
        for at, status in enumerate([cancelled, failed] * 2):
            lines = [(item, 1) for item in dice.sample(PRODUCTS, 2)]
            orders.append(dice.choice(real) | {"order": f"B{at}", "status": status, "lines": lines})
    if dice.random() < 0.5:
        fields.append("type")
        order = real[20]
        had = {item for other in real if other["user"] == order["user"] for item, _ in other["lines"]}
        lines = [(min(set(PRODUCTS) - had), 2)]
        orders += [order | {"order": "C1", "lines": lines}, order | {"order": "C2", "lines": lines, "type": credit}]
    if dice.random() < 0.5:
        guest = {"user": nobody, "lines": [("Postcard", 1)]}  # a basket of the shop's other products would teach
        orders += [dice.choice(real) | guest | {"order": f"G{at}"} for at in range(9)]
    if dice.random() < 0.5:
        orders = [order | {"lines": [*order["lines"], (postage, 1)]} for order in orders]
    dice.shuffle(orders)
    return [{key: order[key] for key in (*fields, "lines")} for order in orders]


def head(order):
    return {key: value for key, value in order.items() if key != "lines"}


def line_rows(orders, repeated):
    """An order's later lines have only the `repeated` of its fields."""
    return [
        {key: value for key, value in head(order).items() if not at or key in repeated} | {"item": item, "count": count}
        for order in orders
        for at, (item, count) in enumerate(order["lines"])
    ]


def tables_of(orders, shape, names):
    if shape == "two tables":
        lines = [{key: row[key] for key in ("order", "item", "count")} for row in line_rows(orders, ["order"])]
        return {"heads": [head(order) for order in orders], "rows": lines}
    if shape == "cell":
        return {"x": [head(o) | {"item": ", ".join(f"{n}× {item}" for item, n in o["lines"])} for o in orders]}
    if shape == "objects":
        cells = (json.dumps([{names["item"]: item, names["count"]: n} for item, n in o["lines"]]) for o in orders)
        return {"x": [head(order) | {"contents": cell} for order, cell in zip(orders, cells, strict=True)]}
    if shape == "numbered":
        rows = [head(order) for order in orders]
        for row, order in zip(rows, orders, strict=True):
            for at, (item, count) in enumerate(order["lines"], 1):
                row |= {f"{names['item']} {at}": item, f"{names['count']} {at}": count}
        return {"x": rows}
    rows = line_rows(orders, {"lines": FIELDS, "first line": ["order"], "number once": []}[shape])
    return {"x": [row | {"item_id": 9000 + at} for at, row in enumerate(rows)]}


def write_shop(folder, dice, shape):
    words = dice.choice(LANGUAGES).split("|")
    names = dict(zip(FIELDS, words, strict=False))
    tables = {}
    for name, rows in tables_of(with_noise(clean_orders(), words[len(FIELDS) :], dice), shape, names).items():
        frame = pl.DataFrame(rows, infer_schema_length=None).rename(names, strict=False)
        tables[name] = frame.select(dice.sample(frame.columns, frame.width))
    form = dice.choice([",", ";", "\t", "parquet", "ndjson", "xlsx"])
    if form == "xlsx":
        import xlsxwriter

        with xlsxwriter.Workbook(folder / "book.xlsx") as book:
            for name, frame in tables.items():
                frame.write_excel(book, name)
    for name, frame in tables.items() if form != "xlsx" else ():
        if len(form) == 1:
            frame.write_csv(folder / f"{name}.csv", separator=form)
        else:
            getattr(frame, f"write_{form}")(folder / f"{name}.{form}")


def lists_of(model):
    return {user: [(pick.item, round(pick.score, 6)) for pick in model.recommend(user=user)] for user in model.users}


SOURCES = ["popular", "similar_items", "same_basket"]
SHAPES = ["lines", "first line", "number once", "two tables", "cell", "objects", "numbered"]


@pytest.fixture(scope="module")
def clean_lists():
    rows = pl.DataFrame(line_rows(clean_orders(), FIELDS))
    events = rows.rename({"order": "basket", "day": "time", "count": "quantity"})
    return lists_of(whyrec.fit(events=events, sources=SOURCES))


@pytest.mark.parametrize("seed", range(21))
def test_any_form_gives_the_clean_lists_and_a_config_that_reads_alike(tmp_path, clean_lists, seed):
    write_shop(tmp_path, random.Random(seed), SHAPES[seed % len(SHAPES)])
    assert lists_of(whyrec.fit(tmp_path, sources=SOURCES)) == clean_lists

    worked_out = prepare(tmp_path, None, {})[0]
    whyrec.init(tmp_path)
    stated = prepare(tmp_path, None, {})[0]
    assert all(getattr(worked_out, name).equals(getattr(stated, name)) for name in TABLES)
