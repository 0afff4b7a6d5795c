package setting

import (
	"fmt"
	"reflect"
)

// Differences returns the paths of the keys in which two settings of one type differ.
func Differences(a, b any) (paths []string) {
	theirs := Keys(b)
	for _, key := range Keys(a) {
		if other, found := Find(theirs, key.Name); found {
			paths = append(paths, differences(key.Name, key, other)...)
		}
	}
	return paths
}

func differences(path string, a, b Key) (paths []string) {
	switch {
	case a.Nested() != nil:
		for _, inner := range Differences(a.Nested(), b.Nested()) {
			paths = append(paths, path+"."+inner)
		}
	case a.Value.Kind() == reflect.Slice && a.Value.Len() == b.Value.Len():
		for i := range a.Value.Len() {
			element := fmt.Sprintf("%s[%d]", path, i)
			paths = append(paths, differences(element, Key{Value: a.Value.Index(i)}, Key{Value: b.Value.Index(i)})...)
		}
	case !reflect.DeepEqual(a.Value.Interface(), b.Value.Interface()):
		paths = append(paths, path)
	}
	return paths
}
