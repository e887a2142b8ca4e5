"""The nouns and the verb that reasons use, so that they suit the trade."""

from pydantic import Field

from whyrec.options import Options


class Words(Options):
    """What reasons call things. By default they suit the data. A singular given alone takes -s as its plural."""

    user: str = Field("user", min_length=1, description="One user, such as client.")
    users: str = Field("users", min_length=1, description="Several users.")
    item: str = Field("item", min_length=1, description="One item, such as product.")
    items: str = Field("items", min_length=1, description="Several items.")
    deal: str = Field("deal", min_length=1, description="One deal, such as tender.")
    deals: str = Field("deals", min_length=1, description="Several deals.")
    took: str = Field("chose", min_length=1, description="The past tense of what users do with items.")

    def count_users(self, count: int) -> str:
        return f"{count:,} {self.user if count == 1 else self.users}"

    def count_items(self, count: int) -> str:
        return f"{count:,} {self.item if count == 1 else self.items}"

    def count_deals(self, count: int) -> str:
        return f"{count:,} {self.deal if count == 1 else self.deals}"

    def overridden(self, chosen: "Words") -> "Words":
        """These words, except for those that `chosen` states. A noun given alone takes -s as its plural."""
        stated = chosen.model_dump(exclude_unset=True)
        plurals = {f"{noun}s": f"{stated[noun]}s" for noun in ("user", "item", "deal") if noun in stated}
        return self.model_copy(update=plurals | stated)


SHOP = Words(user="customer", users="customers", item="product", items="products", took="bought")
BASKETS = Words(user="basket", users="baskets", item="product", items="products", took="bought")
RATINGS = Words(user="person", users="people", took="liked")
APPS = Words(user="account", users="accounts", item="app", items="apps", took="installed")
PARTNERS = Words(user="company", users="companies", item="partner", items="partners", took="worked with")
