"""Labels that state whether a model is augmented, which its condition alone does not show."""

from sktime_flare.benchmarking._results.binary import Results
from sktime_flare.benchmarking._results.records import ORIGINAL, Entry


def format_model_label(results: Results, entry: Entry) -> str:
    """Return the model's name, with a suffix if it augments in its original condition."""
    model, condition = entry
    flags = [fit.is_augmented for trial, fit in results.fits.items() if trial.entry == entry]
    if condition != ORIGINAL or not any(flags):
        return model
    return f"{model} (augmented)" if all(flags) else f"{model} (augmented in some fits)"


def are_originals_unaugmented(results: Results) -> bool:
    """Return whether the results record that no model augments in its original condition."""
    return all(
        fit.is_augmented is False
        for trial, fit in results.fits.items()
        if trial.condition == ORIGINAL and not fit.error
    )
