package train

import (
	"context"
	"fmt"

	"mien/models/dataset"
	"mien/models/eval"
	"mien/models/expression"
	"mien/models/inference"
)

// CrossValidate runs a job on each fold, and returns each model's answers on its own test split.
func CrossValidate(ctx context.Context, job Job, folds []*dataset.Set) (all eval.Result, err error) {
	for i, fold := range folds {
		job.Data = fold
		file, err := Run(ctx, job)
		if err != nil {
			return all, err
		}
		result, err := score(file, fold, fold.Test)
		if err != nil {
			return all, err
		}
		share, n := result.Confusion().Accuracy()
		job.OnResult(fmt.Sprintf("fold %d/%d: test accuracy %.2f%%, N = %d", i+1, len(folds), 100*share, n))
		all.Labels, all.Answers = result.Labels, append(all.Answers, result.Answers...)
	}
	return all, nil
}

// score runs a model's file as it would be served.
func score(file []byte, set *dataset.Set, samples []dataset.Sample) (eval.Result, error) {
	model, err := expression.Open(file, inference.CPU)
	if err != nil {
		return eval.Result{}, err
	}
	defer model.Close()
	return eval.Score(expression.Ensemble{model}, set, samples)
}
