"""Reads cameras and files, samples and undistorts their frames, and cuts clips."""
