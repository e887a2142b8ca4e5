"""A chain of liked items that leads to each pick, whatever ranked it."""

from whyrec.errors import QueryError
from whyrec.explain.styles.telling import part, require_history, told
from whyrec.ranking.engine import Engine
from whyrec.ranking.ranking import Ranking
from whyrec.reason import Reason
from whyrec.runtime.arrays import Ints
from whyrec.sources.chains import Chains, ChainsSettings, keywords_of

STYLE = "chain"


def tell(engine: Engine, ranking: Ranking, items: Ints) -> list[Reason]:
    chains, asker, words = _chains(engine), ranking.request.asker, engine.corpus.words
    require_history(STYLE, ranking.request)
    reasons = []
    for item, members, rewards in zip(items.tolist(), *chains.grown(asker, items), strict=True):
        chain = members[members >= 0]
        if not (whole := chains.say_chain(asker, item, chain)):
            liked = len(chains.likes(asker))
            lack = f"Too little links this to what you {words.took}" if liked else "You have no likes with keywords"
            reasons.append(told(STYLE, f"{lack}, so it has no chain"))
            continue
        said = [chains.say_member(asker, item, chain, entry) for entry in chain.tolist()]
        parts = [
            part("item", member.ref, member.text, size=reward, reward=reward)
            for member, reward in zip(said, rewards.round(4).tolist(), strict=False)
        ]
        reasons.append(told(STYLE, whole.text, parts[::-1], **whole.facts))
    return reasons


def _chains(engine: Engine) -> Chains:
    """The fitted source, so that style and ledger agree; or else one with the default settings."""
    if isinstance(fitted := engine.sources.get(Chains.name), Chains):
        return fitted
    if STYLE not in engine.memo:
        engine.memo[STYLE] = Chains(engine.corpus, ChainsSettings(), keywords_of(engine.corpus))
    chains: Chains = engine.memo[STYLE]
    if not chains.keywords.nnz:
        raise QueryError("The chain style needs attributes or tags that items share. Fit with such an items table.")
    return chains
