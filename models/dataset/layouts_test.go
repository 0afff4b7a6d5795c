package dataset

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	kit "mien/internal/testkit"
)

func TestLayoutsOnLookAlikeFolders(t *testing.T) {
	numPy := func(kind, value string) string { return "\x93NUMPY\x01\x00\x10\x00{'descr': '" + kind + "'}" + value }
	cases := []struct {
		layout string
		// files are paths, each with any content after =.
		files []string
		want  string
	}{
		{"jaffe", []string{"KA.AN1.39.tiff", "YM.NE3.51.tiff", "README"}, "KA.AN1.39.tiff anger KA; YM.NE3.51.tiff neutral YM"},
		{"kdef", []string{"AF01/AF01AFS.JPG", "BF01/BF01HAHL.JPG", "BF01/BF01HAFL.JPG"}, "AF01AFS.JPG fear F01; BF01HAHL.JPG happiness F01"},
		{"rafd", []string{"Rafd090_01_Caucasian_female_contemptuous_left.jpg", "Rafd000_01_Caucasian_female_sad_left.jpg"},
			"Rafd090_01_Caucasian_female_contemptuous_left.jpg contempt 01"},
		{"bu-3dfe", []string{"F0001/F0001_SU04WH_F2D.bmp", "F0001/F0001_SU04WH_F3D.wrl"}, "F0001_SU04WH_F2D.bmp surprise F0001"},
		{"mug", []string{"001_di_002_0034.jpg"}, "001_di_002_0034.jpg disgust 001"},
		{"oulu", []string{
			"OriginalImg/VL/Strong/P012/Sadness/000.jpeg", "OriginalImg/VL/Strong/P012/Sadness/001.jpeg", "OriginalImg/VL/Strong/P012/Sadness/002.jpeg",
			"OriginalImg/VL/Strong/P012/Sadness/003.jpeg", "OriginalImg/NI/Strong/P012/Anger/000.jpeg", "OriginalImg/VL/Dark/P012/Anger/000.jpeg",
		}, "001.jpeg sadness P012; 002.jpeg sadness P012; 003.jpeg sadness P012"},
		{"ck+", []string{
			"Emotion/S005/001/S005_001_5_emotion.txt=   3.0000000e+00\n", "cohn-kanade-images/S005/002/x.png",
			"cohn-kanade-images/S005/001/1.png", "cohn-kanade-images/S005/001/2.png", "cohn-kanade-images/S005/001/3.png",
			"cohn-kanade-images/S005/001/4.png", "cohn-kanade-images/S005/001/5.png",
		}, "1.png neutral S005; 3.png disgust S005; 4.png disgust S005; 5.png disgust S005"},
		{"mmi", []string{`Sessions/1/S001-100.xml=<Metatag Name="Emotion" Value="4"/>`, "Sessions/2/S001-101.xml"},
			"S001-100.avi happiness S001 -1; S001-100.avi happiness S001 0; S001-100.avi happiness S001 1"},
		{"portraits", []string{"labels.csv=path,label,subject\n1.jpg,neutral,p1"}, "1.jpg neutral p1"},
		{"raf-db", []string{"basic/EmoLabel/list_patition_label.txt=train_1.jpg 5\r\ntest_1.jpg 7\r\n"}, "train_1.jpg sadness; test_1.jpg neutral test"},
		{"affectnet", []string{"training.csv=subDirectory_filePath,expression\n1/a.jpg,1\n1/b.jpg,10", "validation.csv=subDirectory_filePath,expression\n2/c.jpg,7"},
			"a.jpg happiness; c.jpg contempt test"},
		{"affectnet", []string{"train_set/annotations/3_exp.npy=" + numPy("<U1", "6\x00\x00\x00"), "val_set/annotations/4_exp.npy=" + numPy("<i8", "\x02\x00")},
			"3.jpg anger; 4.jpg sadness test"},
	}
	require.Len(t, cases, len(layouts)+1)
	for _, c := range cases {
		dir := t.TempDir()
		for _, file := range c.files {
			path, content, _ := strings.Cut(file, "=")
			kit.Write(t, filepath.Join(dir, path), content)
		}
		photos, err := layouts[c.layout](dir)
		require.NoError(t, err, c.layout)
		var got []string
		for _, p := range photos {
			text := filepath.Base(p.Path) + " " + p.label
			for extra, shown := range map[string]bool{p.subject: p.subject != p.Path, "test": p.test} {
				if shown {
					text += " " + extra
				}
			}
			if p.Video {
				text += fmt.Sprint(" ", p.Offset)
			}
			got = append(got, text)
		}
		require.Equal(t, c.want, strings.Join(got, "; "))
	}
}

func TestPublishedSetKeepsItsOwnTestSplitAndNamesWhatItMisses(t *testing.T) {
	dir, list := t.TempDir(), "test_1.jpg 1\ntest_2.jpg 2\n"
	for n := range 11 {
		list += fmt.Sprintf("train_%d.jpg 1\n", n)
	}
	kit.Write(t, dir+"/EmoLabel/list_patition_label.txt", list)
	set, err := Open("raf-db:"+dir, 48, func(p Picture, _ int) (Sample, error) {
		return Sample{}, map[string]error{"test_2.jpg": errors.New("no face")}[filepath.Base(p.Path)]
	})
	require.NoError(t, err)
	require.Equal(t, []int{9, 2, 1}, []int{len(set.Train), len(set.Validation), len(set.Test)})
	require.EqualError(t, errors.Join(set.Missed...), dir+"/Image/original/test_2.jpg: no face")
	_, err = Open("jaffe:"+dir, 48, nil)
	require.ErrorContains(t, err, "no file that is named as in jaffe")
}
