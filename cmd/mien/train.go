package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"image"
	"maps"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/google/renameio/v2"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"mien/models/dataset"
	"mien/models/expression"
	"mien/models/train"
	"mien/sinks/destination"
)

// training is a call of mien train.
type training struct {
	train.Job
	output, method, folds, pairs, sheet string
	also                                []string
	size                                int
	overwrite                           bool
	augment                             float64
	// given has the values of the flags that take the place of the recipe's.
	given map[*pflag.Flag]string
	// fromLabels are those of the model to start from.
	fromLabels []string
}

func trainCommand() *cobra.Command {
	t := &training{}
	command := &cobra.Command{
		Use:   "train DATA {-o FILE.onnx | --folds K}",
		Short: "Train an expression model, or fine-tune one on your own photos",
		Long: `Train an expression model. The epoch that does best on the validation split is kept. Each epoch is
saved to FILE.onnx.checkpoint, for --resume. With --folds, it trains a model for each group of subjects,
scores it on that group, and keeps none.

With --from and fewer than ` + strconv.Itoa(train.FewFaces) + ` training faces, only the last layer is trained: by the recipe tune, or by
relabel if a label is new to the starting model. If the result does worse on validation, a warning says so.

` + dataHelp,
		Example: `  mien train fer2013 -o my-model.onnx --epochs 25
  mien train photos -o mine.onnx --from ` + expression.Default + `
  mien train ck+:CK+ --model pal --recipe pal --folds 10`,
		Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			if err := t.settle(command.Flags()); err != nil {
				return err
			}
			return t.run(command.Context(), args[0])
		},
	}
	flags := command.Flags()
	t.addRunFlags(flags)
	flags.StringVar(&t.folds, "folds", "", "cross-validate in `K` groups of subjects, or with loso leave out one at a time")
	flags.StringVar(&t.Model, "model", expression.DualChannel, "the `network`: "+strings.Join(expression.Networks(), ", "))
	flags.StringToStringVar(&t.Options, "set", nil, "the network's `options`, as in width=2,input=96")
	flags.IntVar(&t.size, "size", dataset.FERSize, "the side in `pixels` at which faces are cut from photos")
	flags.StringVar(&t.From, "from", "", "start from the weights of this `model`, built in or a file")
	flags.StringArrayVar(&t.Teachers, "teacher", nil, "also learn from this `model`'s answers; repeat it for an ensemble")
	flags.StringArrayVar(&t.also, "also", nil, "also train on the training split of this `DATA`, whose labels must be among those of the first")
	flags.StringVar(&t.pairs, "pairs", "", "the `folder` of neutral and other faces that teaches derl's generator")
	flags.StringVar(&t.sheet, "sheet", "", "draw what the generator makes of held-back faces in this PNG `file`")
	flags.BoolVar(&t.overwrite, "overwrite", false, "let --sheet replace a file that this command did not write")
	flags.StringVar(&t.method, "recipe", "", "the `name` of an optimiser with its augmentation: "+strings.Join(slices.Sorted(maps.Keys(train.Methods)), ", ")+
		" (default "+train.Usual+", but see --from above)")
	flags.IntVar(&t.Epochs, "epochs", 0, "passes over the training faces (default the recipe's)")
	flags.IntVar(&t.Batch, "batch", 0, "faces in a step (default the recipe's)")
	flags.Float64Var(&t.Rate, "rate", 0, "the highest learning rate (default the recipe's)")
	flags.Float64Var(&t.Decay, "decay", 0, "weight decay (default the recipe's)")
	flags.Float64Var(&t.augment, "augment", 1, "the `strength` of the recipe's augmentation, from 0 to 2")
	flags.Float64Var(&t.Augmentation.Noisy, "noise", 0, "the `share` of faces that get noise (default the recipe's)")
	flags.Float64Var(&t.Balance, "balance", 0, "how far rare labels are drawn as often as common ones, from 0 to 1")
	flags.BoolVar(&t.Disputed, "disputed", false, "also train on FER+'s faces on which no label has a majority")
	flags.Float64Var(&t.Steady, "steady", 0, "the `weight`, such as 1, of giving one answer for two views of a face")
	command.MarkFlagsOneRequired("output", "folds")
	command.MarkFlagsMutuallyExclusive("output", "folds")
	command.MarkFlagsMutuallyExclusive("resume", "folds")
	command.MarkFlagsMutuallyExclusive("also", "folds")
	command.AddCommand(trainFollowerCommand(), trainSignatureCommand(), trainSpotterCommand(), trainUnitsCommand())
	return command
}

// addRunFlags adds the flags that the training of every network has.
func (t *training) addRunFlags(flags *pflag.FlagSet) {
	flags.StringVarP(&t.output, "output", "o", "", "the model `file` to write")
	flags.Uint64Var(&t.Seed, "seed", 1, "seeds the weights, the order of faces and the augmentation")
	flags.IntVar(&t.Threads, "threads", runtime.GOMAXPROCS(0), "cores to use; lower it on a machine with other work")
	flags.BoolVar(&t.Resume, "resume", false, "go on from the checkpoint")
}

// settle fills in what the recipe, and the model to start from, say where no flag does. It checks the call.
func (t *training) settle(flags *pflag.FlagSet) error {
	if _, known := train.Methods[t.method]; !known && t.method != "" {
		return fmt.Errorf("no recipe is named %q; mien train --help lists them", t.method)
	}
	if !(t.augment >= 0 && t.augment <= 2) {
		return errors.New("--augment must be from 0 to 2")
	}
	t.given = map[*pflag.Flag]string{}
	for _, name := range []string{"epochs", "batch", "rate", "decay", "noise"} {
		if f := flags.Lookup(name); f.Changed {
			t.given[f] = f.Value.String()
		}
	}
	t.follow(cmp.Or(t.method, train.Usual))
	if t.From != "" {
		if err := t.settleFrom(flags); err != nil {
			return err
		}
	}
	if t.size < 16 || t.size > 512 {
		return errors.New("--size must be from 16 to 512")
	}
	_, err := expression.New(expression.Design{Name: t.Model, Labels: []string{"a", "b"}, Size: t.size, Options: t.Options})
	if t.output == "" || err != nil {
		return errors.Join(err, t.Check())
	}
	return errors.Join(t.claimOutput(), t.Check())
}

// follow takes up the recipe with this name, but for what the flags say.
func (t *training) follow(recipe string) {
	t.Method = train.Methods[recipe]
	t.Augmentation = t.Augmentation.Times(t.augment)
	for f, value := range t.given {
		cobra.CheckErr(f.Value.Set(value))
	}
}

// settleFrom takes the network of the model to start from, unless another is named.
func (t *training) settleFrom(flags *pflag.FlagSet) error {
	_, card, err := expression.Read(t.From)
	t.fromLabels = card.Labels
	switch {
	case err != nil:
		return err
	case card.Imported != nil:
		return fmt.Errorf("%s is imported, so Mien cannot train it further; it can be a --teacher", t.From)
	case flags.Changed("model"):
		return nil
	}
	options := map[string]string{}
	maps.Copy(options, card.Options)
	maps.Copy(options, t.Options)
	t.Model = card.Name
	t.Options = options
	if !flags.Changed("size") {
		t.size = card.Size
	}
	return nil
}

// claimAndCheck readies the training of a face network. It returns the first fault in the output or the recipe.
func (t *training) claimAndCheck() error {
	if err := t.claimOutput(); err != nil {
		return err
	}
	return t.Check()
}

// claimOutput names the checkpoint, and refuses to write over a model or an unfinished run.
func (t *training) claimOutput() error {
	t.Checkpoint = t.output + ".checkpoint"
	if _, err := os.Stat(t.Checkpoint); err == nil && !t.Resume {
		return fmt.Errorf("%s holds an unfinished run: add --resume, or delete it", t.Checkpoint)
	}
	return checkNewModel(t.output)
}

func (t *training) run(ctx context.Context, data string) (err error) {
	if t.sheet != "" {
		const picture = destination.Picture("train")
		sheet := destination.File{Path: t.sheet, Kind: picture.Kind(), Overwrite: t.overwrite}
		if err := checkOutput(&sheet, append([]string{data, t.From}, t.Teachers...)...); err != nil {
			return err
		}
		t.OnSheet = func(faces image.Image) error { return failed(picture.Write(sheet, faces)) }
	}
	if err := t.readData(ctx, data); err != nil {
		return err
	}
	fmt.Println(printable(t.Data.String()))
	warnOfNullValence(t.Data.Labels)
	if t.method == "" && t.From != "" && !expression.IsSVM(t.Model) {
		t.follow(train.MethodFrom(t.fromLabels, t.Data))
	}
	if t.LastLayer {
		fmt.Printf("only the last layer is trained; --recipe %s trains all\n", train.Usual)
	}
	defer t.showProgress().clear()
	switch {
	case t.folds != "":
		return t.crossValidate(ctx)
	case t.From != "":
		return t.fineTune(ctx)
	}
	return t.keep(train.Run(ctx, t.Job))
}

// readData gives the job its faces, with the crops that imported teachers read.
func (t *training) readData(ctx context.Context, data string) error {
	teachers, err := expression.LoadEnsemble(t.Teachers...)
	if err != nil {
		return err
	}
	views := teachers.Views()
	teachers.Close()
	if t.Data, err = openData(ctx, data, t.size, views...); err != nil {
		return err
	}
	for _, path := range t.also {
		other, err := openData(ctx, path, t.Data.Size, views...)
		if err != nil {
			return err
		}
		if err := t.Data.Add(other); err != nil {
			return err
		}
	}
	if t.pairs != "" {
		t.Pairs, err = withFinder(ctx, func(find dataset.Finder) ([]dataset.Pair, error) { return dataset.Pairs(t.pairs, t.Data.Size, find) })
	}
	return failed(err)
}

// fineTune trains and keeps a model, and compares it with the one that it started from.
func (t *training) fineTune(ctx context.Context) error {
	baseline, err := train.NewBaseline(t.From, t.Data)
	if err != nil {
		return failed(err)
	}
	before := baseline.Accuracy
	if before.N == 0 {
		fmt.Printf("%s has no score to start from, since it lacks the labels of the validation faces\n", t.From)
		return t.keep(train.Run(ctx, t.Job))
	}
	fmt.Printf("%s starts at %s\n", t.From, printable(before.String()))
	file, err := train.Run(ctx, t.Job)
	if err := t.keep(file, err); err != nil {
		return err
	}
	after, err := baseline.Score(file)
	if err != nil {
		return failed(err)
	}
	fmt.Printf("%s ends at %s\n", t.output, printable(after.String()))
	if after.Share < before.Share {
		fmt.Fprintf(os.Stderr, "mien: warning: %s is worse than %s, with %.1f%% against %.1f%% of %d validation faces\n",
			t.output, t.From, 100*after.Share, 100*before.Share, before.N)
	}
	return nil
}

// showProgress has the job print its results, under a bar that the caller clears.
func (t *training) showProgress() *progress {
	bar := newProgress("training")
	t.OnStep = bar.set
	t.OnResult = func(line string) {
		bar.clear()
		fmt.Println(line)
	}
	return bar
}

// keep writes the model of a run that ended without an error, and deletes its checkpoint.
func (t *training) keep(file []byte, err error) error {
	if errors.Is(err, context.Canceled) {
		return failed(errors.New("interrupted; --resume goes on from the last finished epoch"))
	} else if err != nil {
		return failed(err)
	}
	if err := renameio.WriteFile(t.output, file, 0o644); err != nil {
		return failed(err)
	}
	fmt.Println("wrote", t.output)
	return failed(os.RemoveAll(t.Checkpoint))
}

func (t *training) crossValidate(ctx context.Context) error {
	k, err := strconv.Atoi(t.folds)
	if t.folds != "loso" && (err != nil || k < 2) {
		return errors.New("--folds must be loso, or a number from 2")
	}
	folds, err := t.Data.Folds(k)
	if err != nil {
		return err
	}
	result, err := train.CrossValidate(ctx, t.Job, folds)
	if err == nil {
		fmt.Printf("%s on %s, over %d folds: %s", t.Model, t.Data.Name, len(folds), result)
	}
	return failed(err)
}
