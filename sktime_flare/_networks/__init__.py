"""Build Keras models, substitute optimised layers for slow ones, train and predict.

Call ``startup.import_keras`` before importing any other module of this package.
"""
