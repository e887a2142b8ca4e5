"""What happens to a model over the weeks: experiments, and the effect that they measure."""
