package backbone

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/google/renameio/v2"
	"github.com/nlpodyssey/safetensors"

	"mien/models/nn"
)

// FolderVariable names the environment variable for a folder that holds NAME.safetensors for each
// backbone. With it set, nothing is downloaded.
const FolderVariable = "MIEN_BACKBONES"

// ErrNoHub means that the hub could not be reached, or did not give a file of weights.
var ErrNoHub = errors.New("the download failed")

// timmNames are the last parts of timm's names for our parameters.
var timmNames = map[string]string{".weights": ".weight", ".bias": ".bias", ".scale": ".weight", ".shift": ".bias", ".mean": ".running_mean", ".variance": ".running_var"}

// Key returns timm's name for a parameter, or "" if it is not a backbone's.
func Key(p *nn.Param) string {
	name, ok := strings.CutPrefix(p.Name, Prefix)
	if !ok {
		return ""
	}
	return strings.TrimSuffix(name, filepath.Ext(name)) + timmNames[filepath.Ext(name)]
}

// Load gives the backbone's layers in a graph their weights.
func (b Backbone) Load(g *nn.Graph) error {
	file, err := b.file()
	if err == nil {
		err = b.fill(g, file)
	}
	if err != nil {
		return fmt.Errorf("no weights for %s: %w; save model.safetensors of huggingface.co/%s as %s.safetensors in a folder, and name that in %s",
			b.name, err, b.repository, b.name, FolderVariable)
	}
	return nil
}

func (b Backbone) fill(g *nn.Graph, file []byte) error {
	tensors, err := safetensors.Deserialize(file)
	if err != nil {
		return fmt.Errorf("the file is not safetensors, or is cut off (%w)", err)
	}
	for _, p := range g.Params() {
		if Key(p) == "" {
			continue
		}
		tensor, ok := tensors.Tensor(Key(p))
		if !ok || tensor.DType() != safetensors.F32 || len(tensor.Data()) != 4*len(p.Data) {
			return fmt.Errorf("the file lacks %s, as %v float32 values", Key(p), p.Dims)
		}
		if _, err := binary.Decode(tensor.Data(), binary.LittleEndian, p.Data); err != nil {
			return err
		}
		if p.Role == nn.Variance {
			for i := range p.Data {
				p.Data[i] += b.epsilon - nn.Epsilon
			}
		}
	}
	return nil
}

// file reads the weights from the user's folder, or else from the cache, which it fills on first use.
func (b Backbone) file() ([]byte, error) {
	name := b.name + ".safetensors"
	if folder := os.Getenv(FolderVariable); folder != "" {
		return os.ReadFile(filepath.Join(folder, name))
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return nil, err
	}
	path := filepath.Join(cache, "mien", name)
	file, err := os.ReadFile(path)
	if err == nil && isSafetensors(file) {
		return file, nil
	}
	if file, err = b.download(); err != nil {
		return nil, err
	}
	return file, errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), renameio.WriteFile(path, file, 0o666))
}

func (b Backbone) download() ([]byte, error) {
	const largest = 1 << 30
	client := http.Client{Timeout: 15 * time.Minute}
	response, err := client.Get(cmp.Or(os.Getenv("HF_ENDPOINT"), "https://huggingface.co") + "/" + b.repository + "/resolve/main/model.safetensors")
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNoHub, err)
	}
	defer response.Body.Close()
	file, err := io.ReadAll(io.LimitReader(response.Body, largest))
	switch {
	case response.StatusCode != http.StatusOK:
		return nil, fmt.Errorf("%w: the hub answers %s", ErrNoHub, response.Status)
	case err != nil:
		return nil, fmt.Errorf("%w: %w", ErrNoHub, err)
	case !isSafetensors(file):
		return nil, fmt.Errorf("%w: the answer is not a file of weights, and may be a proxy's page", ErrNoHub)
	case b.sum != "" && fmt.Sprintf("%x", sha256.Sum256(file)) != b.sum:
		return nil, errors.New("the hub's file is not the one that Mien was tested with")
	}
	return file, nil
}

func isSafetensors(file []byte) bool {
	_, err := safetensors.Deserialize(file)
	return err == nil
}
