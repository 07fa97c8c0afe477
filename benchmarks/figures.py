"""Generate the tutorial's figures: train until June 2014, and hindcast NOAA 12192."""

import warnings
from functools import partial

from benchmarks.common import get_sharp_paths, load_windows, make_parser
from sktime_flare._reporting.figures import draw_panels, render_figure
from sktime_flare.benchmarking import compare, plot_models
from sktime_flare.classification import FlareEnsembleClassifier, LSTMClassifier
from sktime_flare.forecasting import Forecaster, plot_explanation, plot_timeline


def main() -> None:
    options = make_parser(__doc__).parse_args()
    warnings.simplefilter("ignore")
    paths = get_sharp_paths(options.sharp)
    data = load_windows(options.sharp, history=True, goes_scale="current")
    results = compare({"ensemble": FlareEnsembleClassifier(), "lstm": LSTMClassifier()}, data)
    training_data = load_windows(
        options.sharp, history=True, goes_scale="current", flares_until="2014-06-01"
    )
    forecaster = Forecaster.train(FlareEnsembleClassifier(random_state=0), training_data)
    hindcast = forecaster.hindcast(*paths, start="2014-07-01", end="2015-03-01")
    forecast = forecaster.forecast(*paths, at="2014-10-22 00:00")
    explanation = forecast.explain(forecast.regions["region"][0])
    print(forecaster.expected_skill, hindcast, forecast, explanation, sep="\n\n")
    panels_by_figure = {
        "tutorial-models": [partial(plot_models, results, score) for score in ("tss", "hss")],
        "noaa-12192": [partial(plot_timeline, hindcast, 12192)],
        "explanation": [partial(plot_explanation, explanation, by) for by in ("channels", "hours")],
    }
    options.out.mkdir(parents=True, exist_ok=True)
    for name, panels in panels_by_figure.items():
        figure = draw_panels(panels, height=3.6)
        (options.out / f"{name}.png").write_bytes(render_figure(figure))


if __name__ == "__main__":
    main()
