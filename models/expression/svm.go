package expression

import (
	"strings"

	"mien/models/nn"
)

// IsSVM reports whether the named network is a support vector machine, which is not trained by
// following gradients.
func IsSVM(name string) bool { return strings.HasSuffix(name, "-svm") }

// svm is a one-against-one linear SVM on a descriptor. Its layers give a margin for each pair of
// classes, each class's hinge loss against each other, and calibrated logits.
func svm(descriptor string) network {
	return func(in inputs, classes int) *nn.Layer {
		return in(descriptor).Dense(classes * (classes - 1) / 2).Dense(classes * (classes - 1)).ReLU().Dense(classes)
	}
}
