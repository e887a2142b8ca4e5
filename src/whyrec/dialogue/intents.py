"""What kind of thing a sentence asks, by its shape: `@` is a name or value, `#` a place in the list, `9` a number."""

import re

from whyrec.language.english import NOT
from whyrec.language.meaning import Intent

AFRESH = (
    r"\b(start|begin)\w* (all |it all )?(over|from the top|again|afresh|fresh|anew)|from scratch|\b(reset|restart)\b"
    r"|(clean|blank) slate"
    r"|\b(clear|forget|wipe|scrap|erase|delete) (it |about )?(all|everything)|fresh start|to the (start|beginning)"
    r"|\b(new|different|another|fresh) (search|request|query|conversation|deal$|topic)|^(clear|wipe)( it| that"
    r"| the \w+)?$"
)
_THING = r"[@#9]"
_SHAPES: tuple[tuple[Intent, str], ...] = (
    (
        "undo",
        r"\b(undo|revert|oops|whoops)\b|\b(go|step|take that|take me|get|take it|roll|change it|put it"
        r"|switch) back\b(?!.*@)"
        r"|^back( up| one( step)?)?$|(scratch|cancel|reverse) (that|the last|my last)|\bprevious\b(?!.*@)"
        r"|(never ?mind|forget) (that|it|what i)|(it was|we had|had) before|^never ?mind$|didnt mean (that|to)"
        r"|not what i (meant|wanted)|back to (what|how|where)|^that (is |was )?wrong$",
    ),
    (
        "what_if",
        r"\bwhat if\b|\bsuppos(e|ing)\b|\bimagine\b|hypothetical|^(and |but |so )?if\b(?! possible"
        r"| you)(?!.* (them( out)?|not interested|forget it|no deal)$)|^(let )?say\b|\bassum(e|ing)\b|\b(what|how"
        r"|would|does|will|who)\b.*\b(if|were it)\b|\b(would|how does)\b.*\b(change|differ|different)\b",
    ),
    (
        "compare",
        rf"\b(compare|compared|comparison|versus|vs|differences?|differ|side by side|stack up)\b|{_THING} v {_THING}"
        rf"|({_THING}|\bit\b).*\b(ahead|above|below|behind|beats?|beating|outranks?|outscores?|against|lose to"
        rf"|(better|worse|higher|lower|stronger)( \w+)? than)\b.*[@#]"
        rf"|\b(why|how come)\b.*({_THING}|\bit\b).*\b(over|before|after|under|than|instead of|not|above|beats?)\b"
        rf".*{_THING}|\b(which|who)\b.*\b(better|stronger|best)\b.*{_THING} or|^{_THING} or {_THING} which|separates",
    ),
    (
        "why_not",
        r"\b(why|how come|reason)\b.*\b(not|no|isnt|arent|wasnt|didnt|dont|doesnt|cant|missing|absent|left|excluded"
        r"|low|(far|way) down|nowhere|dropped)\b|\bwhere( is| did| are)? @|happened to|wrong with|\bexpect\w*\b.*@"
        r"|@ (is )?missing"
        r"|(dont|cant|not|(?<!want )to) see\w* @.*\b(here|there|list)|(dont|cant|not)( to)? see\w* @|@ (isnt|is not"
        r"|not) (there|here|listed|showing|(in|on) the)|thought @|(would|does) it take\b|shouldnt @",
    ),
    ("audience", r"\b(who|whom|(which|what) (customers|accounts|clients|users))\b.*\b(offer|sell|pitch|buy|want)\b"),
    ("why", r"\b(less|too much|fewer) details?|\bin (short|brief)\b|\bbriefly\b"),
    (
        "detail",
        r"\b(details?|detailed|elaborate|expand|breakdown|deeper|ledger|drill|dig|depth|specifics|unpack"
        r"|particulars)\b|\b(tell me|say|explain)( a)?( bit| little)? (more|further)\b"
        r"|\bbreak\b.*\bdown\b|^go on$|\b(full|whole) (story|picture|explanation|reasoning)|more (info|about)"
        r"|show (me )?(the|your) (numbers|work|working|maths?|evidence)",
    ),
    (
        "why",
        r"\b(why|how come|explain|justify|reasons?|reasoning|rationale|thinking behind|logic|walk me|talk me"
        r"|convince me)\b|\bwhat (makes|made|puts|put)\b|tell me about"
        r"|\b(good|special|great) about\b|\bhow did\b|\bwhat (is )?behind\b|what (is|does) [@#].*(doing|going for)",
    ),
    (
        "help",
        r"^(help( me)?|hi|hello|hey)( there| please)?$|what (else )?can (you|i) (do|ask|say|type)|how do(es)? "
        r"|\b(instructions|commands|confused|im lost|need help$)",
    ),
    ("no", r"^(no|nope|nah|neither|none( of \w+)?|cancel)( thanks| thank you| (leave|keep) it( as \w+( is)?)?)?$"),
    ("thanks", r"\b(thanks|thank you|cheers|bye|goodbye)\b|^(great|perfect|nice|cool)$"),
    ("yes", r"^(yes|yeah|yep|yup|sure|ok|okay|do (it|that)|go ahead|apply|keep (it|that)|go with that)\b"),
    ("more", r"\b(keep going|more|others?|else|next|longer|further|rest)\b"),
    ("show", r"\b(show|list|results|again|recap|so far|recommend\w*|suggest\w*|offer|find|partners?|buy)\b"),
)
_COMPILED = [(intent, re.compile(pattern)) for intent, pattern in _SHAPES]

_OBVIOUS = (
    r"(obvious|mainstream|predictable|conventional|usual|common|boring|safe|well known|familiar|famous|established"
    r"|standard|typical|big (names|guys|players|ones|firms)|same old)"
)
_VARIED = (
    r"(surpris(e|es|ing)|unusual|unexpected|divers\w*|variety|varied|niche|adventurous|obscure|(?<=thing )different"
    r"|(?<=one )different|hidden gems?|creative"
    r"|exotic|underdogs?|dark horses?|wild ?cards?|long tail|outsiders?|lesser known|less known|offbeat|left field"
    r"|fresh (faces|names)|new (faces|names)|unconventional|unfamiliar|smaller (names|players))"
)
_LESS = rf"\b({NOT}|less|fewer|too|enough|tired|beyond|other than|down|lower|reduce)\b"
_VARIETY = (
    ("down", rf"{_LESS}( \w+){{0,2}} {_VARIED}|{_VARIED} (down|off)|\bsafer\b"),
    (
        "up",
        rf"{_LESS}( \w+){{0,4}} {_OBVIOUS}|\b{_VARIED}\b|(mix|shake|spice) (it|things) up|beaten|radar|the box"
        r"|(havent|never|wouldnt have) (heard|thought)|already know",
    ),
    ("down", rf"\b(more|back to|stick (to|with)|play it|just|give me)( \w+)? {_OBVIOUS}"),
)


def intents_of(shape: str) -> list[Intent]:
    """All that the shape allows, likeliest first."""
    return [intent for intent, pattern in _COMPILED if pattern.search(shape)]


def variety_of(shape: str) -> str | None:
    return next((way for way, pattern in _VARIETY if re.search(pattern, shape)), None)
