package feed

import (
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/parse/input"
)

const howToList = `give a Cloud Asset export, feed messages, or the output of "gcloud asset list --content-type=resource --format=json"`

// Assets reads a file of assets: an export, feed messages, or the pages or gcloud output of a
// listing or a search. The file may be compressed, and is never held whole.
//
// An asset of an unsupported type yields its Name and AssetType with an error that wraps
// ErrUnsupported, and reading goes on. Any other error is the last thing yielded. A file without
// any asset is an error.
func Assets(r io.Reader) iter.Seq2[ownership.Observation, error] {
	return func(yield func(ownership.Observation, error) bool) {
		plain, err := input.Decode(r)
		if err == nil {
			defer plain.Close()
			err = (&assetReader{lineBuffer: newLineBuffer(plain), yield: yield}).readAll()
		}
		if err != nil && !errors.Is(err, errStopped) {
			yield(ownership.Observation{}, err)
		}
	}
}

type assetReader struct {
	*lineBuffer
	yield func(ownership.Observation, error) bool
	count int
}

// document has the fields of every kind of object that a file of assets may hold.
type document struct {
	asset
	temporalAsset
	searchResult
	envelope

	Assets    list   `json:"assets"`
	Results   list   `json:"results"`
	ReadTime  string `json:"readTime,case:ignore"`
	NextToken string `json:"nextPageToken,case:ignore"`

	// These identify the files that belong after --from.
	TerraformVersion string    `json:"terraform_version"`
	PulumiExport     *struct{} `json:"deployment"`
	PulumiCheckpoint *struct{} `json:"checkpoint"`
}

// list is a page's array of assets, which are handed on as they are read.
type list struct {
	reader   *assetReader
	searched bool // the array holds search results
	present  bool
	err      error // as it was before the decoder wrapped it
}

func (l *list) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	if l.reader == nil || dec.PeekKind() != '[' {
		return dec.SkipValue()
	}
	l.present = true
	l.err = eachElement(dec, func() error { return l.reader.read(&document{searchResult: searchResult{known: l.searched}}) })
	return l.err
}

func (r *assetReader) readAll() error {
	for first, ok := r.next(); ok; first, ok = r.next() {
		if first != '{' && first != '[' {
			line := r.line
			text, err := r.takeLine()
			if err != nil {
				return r.locate(err)
			}
			if !isWelcome(text) {
				return fmt.Errorf("line %d: not a JSON object or array: %s", line, howToList)
			}
			continue
		}
		err := eachElement(r.decoder(), func() error {
			return r.read(&document{Assets: list{reader: r}, Results: list{reader: r, searched: true}})
		})
		if err != nil {
			return r.locate(err)
		}
		r.release()
	}
	if err := r.failure(); err != nil {
		return r.locate(err)
	}
	if r.count == 0 {
		return errors.New("it holds no assets: " + howToList)
	}
	return nil
}

// read decodes the next object into d, and yields the assets in it.
func (r *assetReader) read(d *document) error {
	r.release()
	err := json.UnmarshalDecode(&r.dec, d)
	switch {
	case d.Assets.err != nil:
		return d.Assets.err
	case d.Results.err != nil:
		return d.Results.err
	case d.TerraformVersion != "":
		return errors.New("this is a Terraform state or plan, which belongs after --from: " + howToList)
	case d.PulumiExport != nil || d.PulumiCheckpoint != nil:
		return errors.New("this is a Pulumi state, which belongs after --from: " + howToList)
	case err != nil:
		return err
	case d.isPage():
		return nil // Its assets have been yielded.
	}
	o, err := d.observe()
	if errors.Is(err, ErrIrrelevant) {
		return nil
	}
	if err != nil && !errors.Is(err, ErrUnsupported) {
		return fmt.Errorf("item %d: %w", r.count+1, err)
	}
	r.count++
	if !r.yield(o, err) {
		return errStopped
	}
	return nil
}

func (d *document) isPage() bool {
	isEmptyPage := d.Name == "" && (d.ReadTime != "" || d.NextToken != "") // a row of BigQuery may have a readTime too
	return d.Assets.present || d.Results.present || isEmptyPage
}

func (d *document) observe() (ownership.Observation, error) {
	switch {
	case d.Asset != nil:
		return d.temporalAsset.observation()
	case d.Message != nil || d.SpecVersion != "":
		return observeWrapped(&d.envelope)
	case d.asset.Type == "":
		return ownership.Observation{}, errors.New("this is not an asset, since it has no assetType: " + howToList)
	case d.Resource == nil && d.isSearchResult():
		return d.searchResult.observation(d.asset)
	default:
		return temporalAsset{Asset: &d.asset}.observation()
	}
}

// observeWrapped reads a message that was taken from the topic, where not all are about assets.
func observeWrapped(e *envelope) (ownership.Observation, error) {
	m, err := e.open()
	if err != nil {
		return ownership.Observation{}, err
	}
	var message temporalAsset
	if unmarshal(m.Data, &message) == nil && message.Asset != nil {
		return message.observation()
	}
	if _, err := Parse(m); err != nil {
		return ownership.Observation{}, err
	}
	return ownership.Observation{}, ErrIrrelevant
}
