"""What the conversation knows of English, apart from any data."""

import re
from functools import cache, lru_cache
from importlib.metadata import distribution

# These shape a sentence. No phrase made of them alone is taken for a name or a value.
_SHAPING = """
a about above account accounts actually add after again against ahead all allow already also alone am amount an and
another any anybody anyone anything apart app apps approx approximately are arent around as aside at avoid away back bar
based be beat beats because been before behind below best better between bid big bit boost both bottom bought breakdown
bring budget business but buy by can cant candidates care cares case change cheaper choice choices clear client clients
come companies company compare compared comparison consider contract contractor contractors cost costing costs could
count counts cross customer customers data deal deals deeper detail detailed details did didnt difference disregard
ditch diverse diversity do does doesnt doing dollars done dont down drop else emphasis emphasise emphasize enough eur
euro euros even ever every everyone everything evidence except exclude excluding expand explain explanation far few
fewer find fine firm firms first fit focus for forget from get give go goes going good got had hadnt happen happens has
have having he hello help her here hey hi hide high higher him his hmm how i id idea ideas if ignore ignoring ill im
imagine important in include including installed instead into is isnt it item items its ive job just keep kind know
large last least leave less let like likes list listed little look looking lose lot low lower made mainly mainstream
make management many matter matters max maximum may maybe me mean meant might min mind minimum minus missing more most
mostly much must my name need needed needs neither never new next no nobody none nope nor not nothing now number obvious
of off offer oh ok okay on one ones only option options or order other others our out outside over own owns partner
partners people per perhaps pick picks pitch place please pls plus point position prefer previous prioritise prioritize
product products project purely put rank ranked ranking ranks rather really reason reasons recommend recommendation
recommendations recommended remove request reset rest restart restore result results revert right roughly run same say
score scores scratch search second see sell set she shop should shouldnt show similar since skip small so solely some
somebody someone something somewhere sorry sort source sources specialist start step still stop stuff such suggest
suggestion suggestions suppose sure surprise surprising suspects switch take tell than thank thanks that the their them
then there these they theyre thing things think third this those though to too took top try turn under undo unexpected
unusual up us usd use used uses using usual value variety vendor vendors versus very vs wait want wanted wants was wasnt
way we weight weights well were weve what whatever whats when where which who whom whose why will win with within
without wont work worked working works worth would wouldnt yeah yep yes yet you your
"""
SHAPING = frozenset(_SHAPING.split())

# Words of conditions and corrections that the list of ordinary words lacks. They are no slips, and no names.
_CUES = """capped certified dealbreaker exceed exceeding exceeds exclusively hopefully ideally interested mandatory
negotiable oops optional preferably preferred prerequisite blacklisted unblock veto whoops
theyd loosen typo acceptable upwards tops halve triple disqualified debarred ineligible descoped cancelled canceled
unnecessary unneeded pricey"""
CUES = frozenset(_CUES.split())

# Of those that shape a sentence, the words that may also say what a deal is about.
SUBJECTS = frozenset(
    ("business", "data", "management", "shop", "switch", "account", "accounts", "app", "apps", "search")
)

NEGATING = (
    r"not|no|never|nor|neither|dont|doesnt|didnt|isnt|arent|wasnt|wont|cant|shouldnt|mustnt|hasnt|havent|couldnt|cannot"
    r"|wouldnt|without|except|exclude|excludes|excluding|avoid|avoiding|nothing|none|nobody|nowhere|outside|non"
)
# These are negations as commands, and may be work to be done in a description.
DISMISSING = (
    r"ignore|ignoring|ignored|excluded|dropped|removed|skipped|disregard|drop|remove|skip|forget|hide|ditch|lose|minus"
    r"|stop|scrap|rid|hate|dislike|omit|kill|bar|delete|dismiss|disable|mute|blacklist|exclusion|strike|scratch|nix"
    r"|eliminate|block|ban|hates|dislikes|rejected|reject|declined|refuse|refuses|tired|sick|axe|dump"
)
NOT = f"{NEGATING}|{DISMISSING}"

_SHORT_FORMS = "y:why u:you abt:about wat:what wht:what wy:why nto:not teh:the ur:your thx:thanks ty:thanks n:and"
SHORT_FORMS = dict(pair.split(":") for pair in _SHORT_FORMS.split())

# Other words for a value or a field, which count only where the data has it.
SYNONYMS = {
    "ai": "artificial intelligence, machine learning, ml, genai",
    "analytics": "bi, business intelligence",
    "asia pacific": "apac, asia, asian",
    "banking": "financial services, finance, financial, lender, fintech",
    "compliance": "compliant, regulatory",
    "consulting": "consultancy, advice",
    "cost reduction": "cut costs, cutting costs, cost cutting, reduce costs, save money, cost savings",
    "customer experience": "cx",
    "education": "school, university, universities, college",
    "employees": "staff, headcount, seats, workers",
    "europe": "european, emea",
    "finance": "accounting, financial",
    "healthcare": "health care, health, hospital, clinic, medical",
    "implementation": "rollout, roll out, deployment, deploy",
    "industry": "sector, vertical",
    "iot": "internet of things",
    "latin america": "latam, south america",
    "logistics": "freight, shipping, transport",
    "manufacturing": "factory, factories, industrial",
    "media": "publisher, broadcaster, newspaper",
    "people": "hr, human resources",
    "resale": "reseller, resell",
    "retail": "supermarket, store chain",
    "security": "cybersecurity, cyber security, cyber, infosec",
    "software": "saas",
    "technology": "tech",
    "telecommunications": "telecom, telecoms, telco",
}

# Beside its own name.
SOURCE_NAMES = {
    "behaviour": "behavior, responsiveness, openness",
    "bought_together": "co purchases",
    "certifications": "certs, certificates, credentials",
    "content": "descriptions, resemblance",
    "demographic": "demographics",
    "expertise": "experience, specialisation, specialization",
    "opinions": "reviews",
    "performance": "win rate, win chance, chance of winning, chance to win, win probability",
    "popular": "popularity, bestsellers, best sellers",
    "profile_match": "forms, profiles, offer forms, questionnaires, self description",
    "reciprocal": "reciprocity, mutual interest, their interest",
    "rising": "trends, trending",
    "similar_users": "similar customers, similar accounts, peers",
    "social": "contacts, friends",
    "track_record": "past wins, past deals, wins, deal history, trackrecord, record",
    "well_rated": "ratings, stars",
}

_ENDING = re.compile(r"(?<=\w{4})(ational|ation|ing|ate|ant|er|ed|e|y|ie)$|(?<=\w\w[^s])s$")


def synonyms(word: str) -> list[str]:
    return SYNONYMS[word.casefold()].split(", ") if word.casefold() in SYNONYMS else []


@lru_cache(50_000)
def stem(word: str) -> str:
    """`banks` and `banking` meet at `bank`."""
    while len(word) < 40 and (shorter := _ENDING.sub("", word)) != word:
        word = shorter
    return word


@cache
def ordinary_words() -> frozenset[str]:
    """Words that are no slips, and weak evidence of a name. TextBlob's list is read without its slow import."""
    lines = distribution("textblob").locate_file("textblob/en/en-spelling.txt").read_text().splitlines()
    return frozenset(line.split()[0] for line in lines if line and not line.startswith(";")) | SHAPING | CUES
