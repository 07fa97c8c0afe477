"""What all estimators share: parameter validation, panels and the transformer base class."""
