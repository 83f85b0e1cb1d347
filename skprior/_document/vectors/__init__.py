"""The model of Xing et al. (2015): its training, and the vectors that it infers."""
