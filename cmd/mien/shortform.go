package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	"golang.org/x/term"

	"mien/internal/setting"
	"mien/models/descriptor"
	"mien/models/expression"
	"mien/sinks/files"
	"mien/sinks/format"
	"mien/sinks/pipe"
	"mien/stages/describe"
	"mien/stages/infer"
	"mien/stages/landmarks"
	"mien/stages/temporal"
	"mien/topology/spec"
)

// shortForm is the flags of mien run that stand for a topology.
type shortForm struct {
	flags          *pflag.FlagSet
	output, format string
	pipe           pipe.Settings
	// source has the settings of every input.
	source spec.Source
	stages spec.Stages
}

// keyFlag is a flag that sets a key of the topology, by that key's rules.
type keyFlag struct {
	value string
	set   func(text string) error
}

func (f *keyFlag) String() string { return f.value }
func (f *keyFlag) Type() string   { return "" }
func (f *keyFlag) Set(text string) error {
	f.value = text
	return f.set(text)
}

func flagFor(settings any, name string) *keyFlag {
	key, _ := setting.Find(setting.Keys(settings), name)
	return &keyFlag{key.Tag.Get("default"), key.Set}
}

func newShortForm() *shortForm {
	s := &shortForm{
		flags:  pflag.NewFlagSet("", pflag.ContinueOnError),
		pipe:   setting.Defaults[pipe.Settings](),
		source: setting.Defaults[spec.Source](),
		stages: setting.Defaults[spec.Stages](),
	}
	overTime := spec.SettingsOf[temporal.Settings](&s.stages)
	workers := &keyFlag{set: func(text string) error { return s.stages.SetAll("workers", text) }}

	flags := s.flags
	flags.StringVarP(&s.output, "output", "o", "", "the `folder` for the tables, or - for one table on standard output")
	flags.Var(flagFor(&s.pipe, "table"), "table", "with -o -, the table's `name`")
	flags.StringVar(&s.format, "format", string(format.Arrow), "the tables' `format`: arrow, parquet, csv or jsonl")
	flags.Var(flagFor(spec.SettingsOf[infer.Settings](&s.stages), "model"), "model",
		"a built-in model's `name`, or a file from mien train (default "+expression.Default+")")
	flags.Var(flagFor(&s.source, "fps"), "fps", "analyse `N` frames for each second, not all")
	flags.Var(flagFor(&s.source, "frame_rate"), "frame-rate",
		"the files were recorded at `N` frames a second; a folder's numbered images are then one clip")
	flags.Var(flagFor(&s.source, "min_face"), "min-face", "the smallest face, in `pixels` (default about 1/28 of the long side)")
	flags.Var(flagFor(&s.source, "fov"), "fov", "the field of view along the frame's long side, in `degrees`")
	flags.Var(flagFor(&s.source, "remember"), "remember",
		"the `time` for which a camera knows a person who has left; 0 makes each track a person, in a file too")
	flags.Var(flagFor(&s.source, "certificate"), "certificate",
		"trust this PEM `file` for rtsps and https: a camera's own certificate, or its authority")
	flags.Var(workers, "workers", "`N` workers for each stage (default one for each core)")
	flags.Var(flagFor(overTime, "window"), "window", "the `length` of a row in the windows table")
	flags.Var(flagFor(overTime, "aggregates_only"), "aggregates-only",
		"write no row about one person, nor a window of fewer than `K` people")
	flags.BoolVar(&overTime.Calibrate, "calibrate", true, "has no effect")
	flags.Lookup("calibrate").Hidden = true
	flags.BoolVar(&spec.SettingsOf[landmarks.Settings](&s.stages).Gaze, "gaze", false, "also estimate gaze")
	flags.StringSliceVar(&spec.SettingsOf[describe.Settings](&s.stages).Descriptors, "descriptors", nil,
		"also write these `kinds` of descriptor: "+strings.Join(descriptor.Kinds(), ", "))
	return s
}

// given returns the name of a flag that the call has, or "".
func (s *shortForm) given() (name string) {
	s.flags.VisitAll(func(f *pflag.Flag) {
		if f.Changed {
			name = f.Name
		}
	})
	return name
}

func (s *shortForm) toStdout() bool { return s.output == string(setting.Stdout) }

// topology returns the one that the flags and the inputs describe.
func (s *shortForm) topology(inputs []string, unusable func(path string, cause error)) (*spec.Spec, error) {
	if len(inputs) == 0 || s.output == "" || slices.Contains(inputs, "") {
		return nil, errors.New("name an input and a folder for the results, as in: mien run clip.mp4 -o results")
	}
	sink, err := s.sink()
	if err != nil {
		return nil, err
	}
	topology := new(setting.Defaults[spec.Spec]())
	topology.Stages = s.stages
	topology.Sinks = []spec.Sink{sink}
	topology.Sources, err = spec.Sources(inputs, s.source, unusable)
	return topology, err
}

func (s *shortForm) sink() (spec.Sink, error) {
	sink, err := spec.NewSink(s.format, s.toStdout())
	if err != nil || !format.Format(sink.Type).Known() {
		return sink, errors.New("--format must be arrow, parquet, csv or jsonl; the other sinks go in a topology file")
	}
	if folder, ok := sink.Settings.(*files.Settings); ok {
		folder.Dir = setting.Path(s.output)
		sink.Shown = s.output
		return sink, checkFolderName(s.output)
	}
	binary := slices.Contains([]format.Format{format.Arrow, format.Parquet}, format.Format(sink.Type))
	if binary && term.IsTerminal(int(os.Stdout.Fd())) {
		return sink, errors.New("standard output is a terminal: pipe it to a program, or add --format csv")
	}
	sink.Settings = &s.pipe
	sink.Shown = "standard output"
	return sink, nil
}

// fileExtensions are those by which a user asks for one file.
var fileExtensions = strings.Fields(`.arrow .arrows .feather .ipc .parquet .csv .tsv .json .jsonl .ndjson .txt .xlsx .xls
	.html .pdf .db .sqlite .zip .gz .mp4 .mkv .mov .avi .webm .png .jpg .jpeg`)

// checkFolderName refuses to make a folder under a name that promises a file.
func checkFolderName(path string) error {
	info, err := os.Stat(path)
	if err == nil && info.IsDir() || !slices.Contains(fileExtensions, strings.ToLower(filepath.Ext(path))) {
		return nil
	}
	return fmt.Errorf("-o takes a folder, and %[1]s is the name of a file. For one table in one file, use "+
		"-o - --format csv > FILE; for a folder of that name, use -o %[1]s/", printable(path))
}
