"""The first paper's experiment: one action a clip, and three sets of features under one SVM."""
