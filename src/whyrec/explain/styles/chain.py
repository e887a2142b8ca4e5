"""A chain of liked items that leads to each pick, whatever ranked it.

It needs attributes or tags that items share, and no fit with the source `chains`. Its `facts` have the chain's
`length`, and each member's its `reward`.
"""

from whyrec.errors import QueryError
from whyrec.explain.naming import does
from whyrec.explain.styles.base import Explainer, part
from whyrec.reason import Reason
from whyrec.runtime.arrays import Floats, Ints
from whyrec.sources.chains import Chains, ChainsSettings, keywords_of
from whyrec.sources.wording import capital


class ChainExplainer(Explainer):
    def prepare(self) -> None:
        # The fitted source if there is one, so that style and ledger agree.
        self.chains: Chains = Chains.among(self.engine.sources) or self.engine.memo.get("chain") or self._by_default()
        self.require_history()
        self.grown: tuple[Ints, Floats] = self.chains.grown(self.block, self.items)

    def _by_default(self) -> Chains:
        if not (keywords := keywords_of(self.corpus)).nnz:
            raise QueryError("The chain style needs attributes or tags that items share. Fit with such an items table.")
        self.engine.memo["chain"] = chains = Chains(self.corpus, ChainsSettings(), keywords)
        return chains

    def explain(self, at: int, item: int) -> Reason:
        members, rewards = (table[at] for table in self.grown)
        chain = members[members >= 0]
        if not (whole := self.chains.say_chain(self.block, item, chain)):
            if not len(self.chains.likes(self.block)):
                return self.reason(f"{capital(does(self.voice, 'have'))} no likes with keywords, so it has no chain")
            return self.reason(f"Too little links this to what {self.voice.you} {self.words.took}, so it has no chain")
        parts = []
        for entry, reward in zip(chain.tolist(), rewards.round(4).tolist(), strict=False):
            member = self.chains.say_member(self.block, item, chain, entry)
            parts.append(part("item", member.ref, member.text, size=reward, reward=reward))
        return self.reason(whole.text, parts[::-1], **whole.facts)
