"""The docstring template for the parameters and attributes that all networks share."""

import inspect
import re
from collections.abc import Callable

_PARAMETERS = """\
recipe : {"auto", "regularised", "flexible"}
    Provides the value of every parameter that is ``"auto"``. ``"regularised"`` is for labels that
    depend on the levels of the channels, as flares do, and ``"flexible"`` for labels that depend
    on the shape of a series. ``"auto"`` selects one from the training data.
n_epochs : int
    Train for this many epochs instead of ``n_batches``. A balanced epoch contains every window of
    the rarest class and equally many windows of each other class.
n_batches : int or "auto"
    The number of training steps. They are divided into at most ten epochs of equal length.
batch_size : int or "auto"
    The number of windows per training step.
optimizer : str or keras.Optimizer
    A name is configured by the next three parameters. An instance retains its configuration.
learning_rate : float or "auto"
    The peak learning rate.
schedule : {"auto", "cosine", "constant"}
    ``"cosine"`` warms up for a tenth of the steps, and then decays to 0. ``"auto"`` is
    ``"constant"`` if there are ``callbacks``, and otherwise ``"cosine"``.
weight_decay : float or "auto"
    Every step shrinks the kernels by this value times the learning rate, as in AdamW.
loss : str or keras.Loss
    The loss function, which receives one-hot labels and probabilities.
metrics : list
    Keras metrics for ``history_``. They use the same class weights as training. For two classes,
    precision, recall and the other metrics of a positive class describe the flare class.
callbacks : list of keras.callbacks.Callback
    Every fit runs copies, and stores them in ``callbacks_``. A callback that sets the learning
    rate requires ``schedule="constant"``.
validation_fraction : float
    The fraction of regions to hold out and score after each epoch. Passing ``X_val`` to ``fit``
    overrides it.
patience : int
    Stop after this many epochs without a lower validation loss, and restore the best weights.
warm_start : bool
    Resume from the previous fit's weights, gap filling and scaling, with a new optimiser. It never
    validates on a region on which a previous fit has trained.
dtype_policy : {"float32", "mixed_bfloat16", "mixed_float16"}
    The precision of training. Prediction always uses float32.
mixup : float or "auto"
    Interpolate between pairs of training windows and labels, with weights drawn from
    Beta(mixup, mixup). 0 disables it.
whiten : bool or "auto"
    Decorrelate the scaled channels, and amplify the small variations within a window.
recency : float or "auto"
    In pooling over time, the last step has ``exp(recency)`` times the weight of the first.
init_scale : float or "auto"
    Scales the Glorot-uniform initial kernels of convolutions and dense layers.
init_bias : float or "auto"
    The initial biases of those layers are uniform between ``-init_bias`` and ``init_bias``.
taper : bool or "auto"
    Initialise the outer weights of each convolution near 0, so that it is initially narrow.
init_head : {"priors", "glorot"}
    Initialise the softmax layer to predict the class priors, or with random weights.
calibrate : bool or "auto"
    Fit Platt scaling on training windows. If False, Bayes' rule corrects for the class weights.
linear_path : bool or "auto"
    Take two thirds of the logits from a logistic regression on each channel's last value, mean and
    roughness. It is fitted after the layers, so ``history_`` and callbacks exclude it.
verbose : bool or int
    Show Keras's progress bar with the loss; 2 prints one line per epoch.
fill_gaps : bool
    Interpolate over NaN, with a ``GapFiller`` that is learnt in ``fit``.
scale : bool
    Standardise each channel, with a ``ChannelScaler`` that is learnt in ``fit``.
class_weight : "balanced", dict or None
    ``predict`` selects the class with the highest product of probability and weight.
    ``"balanced"`` targets the true skill statistic (TSS), and None targets accuracy.
threshold : float or str
    Overrides that rule for two classes: a probability of ``classes_[1]``, or the objective
    ``"tss"``, ``"hss"`` or ``"pod=0.9"``, which requires four more fits with held-out regions.
random_state : int or RandomState
    The seed. Fits with equal seeds produce identical models.
"""

_ATTRIBUTES = """\
classes_ : ndarray of shape (n_classes,)
    The sorted labels.
class_weight_ : ndarray of shape (n_classes,)
    The weight of each class.
threshold_ : float or None
    The probability threshold that ``threshold`` resolved to, or None if the class weights apply.
recipe_ : {"regularised", "flexible"} or None
    The recipe of the fit, or None if no parameter was ``"auto"``.
settings_ : dict
    The value in the fit of every parameter that accepts ``"auto"``.
model_ : keras.Model
    The fitted network in standard Keras layers, with calibration. ``prepare`` returns its input.
history_ : dict of str to list of float
    Keras's values per epoch: ``loss``, the metrics, and with validation data ``val_loss``.
callbacks_ : list of keras.callbacks.Callback
    The copies of ``callbacks`` that ran.
validation_regions_ : ndarray or None
    The regions that ``validation_fraction`` held out.
training_regions_ : ndarray of str or None
    The ``groups`` on which this fit and those that it resumes have trained, or None if unknown.
training_window_hashes_ : ndarray or None
    The hashes of those fits' windows, which identify them without ``groups``.
weights_ : list of ndarray
    The weights of the body and the softmax layer, in the order of Keras's ``get_weights``."""

# The name, the type and the description of every parameter.
_PARAMETER_ENTRIES = re.findall(r"^(\w+) : (.*)\n    (.*(?:\n    .*)*)", _PARAMETERS, re.MULTILINE)


def fill_docstring[T](**descriptions: str) -> Callable[[type[T]], type[T]]:
    """Return a decorator that substitutes ``{shared_parameters}`` and ``{shared_attributes}``.

    The defaults are read from the signature of the class, so apply it after ``@estimator``.
    ``descriptions`` overrides the template's descriptions, by parameter name.
    """

    def substitute_sections(cls: type[T]) -> type[T]:
        if cls.__doc__:  # `python -OO` removes docstrings
            cls.__doc__ = (
                inspect.cleandoc(cls.__doc__)
                .replace("{shared_parameters}", _format_parameters(cls, descriptions))
                .replace("{shared_attributes}", _ATTRIBUTES)
            )
        return cls

    return substitute_sections


def _format_parameters(cls: type, descriptions: dict[str, str]) -> str:
    parameters = inspect.signature(cls).parameters
    lines = []
    for name, type_description, description in _PARAMETER_ENTRIES:
        if name not in parameters:
            continue
        default = repr(parameters[name].default).replace("'", '"')
        lines.append(f"{name} : {type_description}, default={default}")
        lines.append(f"    {descriptions.get(name, description)}")
    return "\n".join(lines)
