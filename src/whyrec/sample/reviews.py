"""Ratings that follow an app's quality, and reviews that name its real strengths and weakness."""

from random import Random

from whyrec.sample.apps import FEATURES, App

PRAISE = {
    "setup": ("The setup was quick and painless.", "Easy setup, done in an afternoon."),
    "support": ("The support is friendly and helpful.", "Excellent support whenever we ask."),
    "reports": ("The reports are clear and useful.", "Our managers love the reports."),
    "interface": ("The interface is clean and pleasant.", "Everyone likes the simple interface."),
    "pricing": ("The pricing is fair.", "Great pricing for a team of our size."),
    "integrations": ("The integrations work perfectly.", "Good integrations with our other apps."),
    "speed": ("The speed is impressive.", "Great speed, even on busy days."),
    "documentation": ("The documentation is excellent.", "Helpful documentation with good examples."),
}
FAULTS = {
    "setup": ("The setup was painful.", "A confusing setup cost us weeks."),
    "support": ("The support is slow and unhelpful.", "Poor support when things break."),
    "reports": ("The reports are limited and hard to read.", "We were disappointed by the reports."),
    "interface": ("The interface is cluttered and confusing.", "Our staff dislike the dated interface."),
    "pricing": ("The pricing is unfair to small teams.", "Terrible pricing once you add users."),
    "integrations": ("The integrations keep failing.", "Unreliable integrations lost us data."),
    "speed": ("The speed is poor.", "Awful speed with large accounts."),
    "documentation": ("The documentation is outdated and wrong.", "Weak documentation left us guessing."),
}


def draw_rating(dice: Random, app: App) -> int:
    return min(5, max(1, round(dice.gauss(app.quality, 0.7))))


def write_review(dice: Random, app: App, rating: int) -> str:
    """Two sentences: all praise at five stars, all faults at one or two, mixed between."""
    praise = [dice.choice(PRAISE[feature]) for feature in dice.sample(app.strengths, 2)]
    fault = dice.choice(FAULTS[app.weakness])
    if rating == 5 or (rating == 4 and dice.random() < 0.6):
        return " ".join(praise)
    if rating >= 3:
        return f"{praise[0]} {fault}"
    grievance = dice.choice([name for name in FEATURES if name not in (*app.strengths, app.weakness)])
    return f"{fault} {dice.choice(FAULTS[grievance])}"
