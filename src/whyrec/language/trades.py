"""Everyday words for the same work. They count only where the data has one of them."""

from functools import cache

from whyrec.language.english import stem

# The words of a line stand for each other. A phrase also stands for its initials.
_ALIKE = """
asphalt, hot mix asphalt, hot mix, blacktop, tarmac, bituminous, pave, paved, paving, repaving, resurfacing, overlay
concrete, cement
pavement, paving, roadway, road, street, carriageway
milling, grinding, planing
crushing, pulverizing, pulverising
marking, striping, restriping, line painting, lines
aggregate, gravel, crushed stone
excavation, earthwork, earthmoving, digging
bridge, structure, overpass, viaduct
drainage, drain, stormwater
sewer, sewage, wastewater
curb, kerb
sidewalk, footpath, walkway
path, trail, pathway, bikeway, cycleway
guardrail, guard rail, guiderail, crash barrier
sign, signage, signing
traffic signal, traffic light, signal, stoplight
luminaire, lighting, streetlight
fence, fencing
turf, grass, seeding, sod
flagging, flagger, regulator
repair, fixing, mending
removal, demolition
filling, sealing
culvert
shoulder
foundation, footing
prestressed
cleaning, janitorial, custodial
catering, meals
medicine, drug, pharmaceutical, medication
computer, laptop, desktop
vehicle, car, truck
"""
# Of any trade, so that one of them alone names no work.
_GENERAL = """repair replace replacement construction construct reconstruction install installation improvement upgrade
maintenance rehabilitation removal remove work job project service system misc miscellaneous minor major new existing
road highway street route area site local general special type class item material control treatment use total plan
county estimate engineer main additional temporary permanent department contract quality surface"""
GENERAL_WORK = frozenset(map(stem, _GENERAL.split()))


@cache
def trade_words() -> dict[tuple[str, ...], frozenset[str]]:
    """By the stems of a word or phrase, the words that may stand for it in the data."""
    alike: dict[tuple[str, ...], frozenset[str]] = {}
    for line in _ALIKE.strip().splitlines():
        phrases = [phrase.split() for phrase in line.split(", ")]
        words = frozenset(own[0] if len(own) == 1 else "".join(word[0] for word in own).upper() for own in phrases)
        for stems in (tuple(map(stem, phrase)) for phrase in phrases):
            alike[stems] = alike.get(stems, frozenset()) | words
    return alike
