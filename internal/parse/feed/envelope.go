package feed

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// MaxBody is the size of the largest request body: Pub/Sub's 10 MB in base64, and room to spare.
const MaxBody = 16 << 20

const auditEvent = "google.cloud.audit.log.v1.written"

// storageEvents gives the notification that each of Eventarc's Cloud Storage events stands for.
var storageEvents = map[string]string{
	"google.cloud.storage.object.v1.finalized":       objectFinalize,
	"google.cloud.storage.object.v1.deleted":         objectDelete,
	"google.cloud.storage.object.v1.archived":        objectArchive,
	"google.cloud.storage.object.v1.metadataUpdated": objectMetadataUpdate,
}

// envelope is a push body, a pulled message or a structured CloudEvent.
type envelope struct {
	Message *pubSubMessage `json:"message"`

	SpecVersion string         `json:"specversion"`
	Type        string         `json:"type"`
	ID          string         `json:"id"`
	Time        string         `json:"time"`
	Data        jsontext.Value `json:"data"`
	DataBase64  string         `json:"data_base64"`
}

type pubSubMessage struct {
	ID         string            `json:"messageId,case:ignore"`
	Data       string            `json:"data"`
	Attributes map[string]string `json:"attributes"`
}

type cloudEvent struct {
	kind, id, time string
	data           []byte
}

var errNoEnvelope = errors.New(`the body is neither a Pub/Sub push, {"message": {"data": "BASE64"}}, nor a CloudEvent: ` +
	"if a subscription sent it, turn off payload unwrapping")

// Unwrap takes the message out of a request: a Pub/Sub push, or a binary or structured CloudEvent.
// Eventarc's own Cloud Storage and audit events become the message that Pub/Sub would have carried.
//
// The CloudEvents SDK is not used, since it would copy each body and parse attributes that nothing reads.
func Unwrap(header http.Header, body []byte) (Message, error) {
	if len(body) > MaxBody {
		return Message{}, fmt.Errorf("the body is over %d MiB, which is more than Pub/Sub sends", MaxBody>>20)
	}
	if kind := header.Get("Ce-Type"); kind != "" {
		return cloudEvent{kind: kind, id: header.Get("Ce-Id"), time: header.Get("Ce-Time"), data: body}.open()
	}
	var e envelope
	if err := unmarshal(body, &e); err != nil {
		return Message{}, fmt.Errorf("reading the envelope: %w", err)
	}
	return e.open()
}

func (e *envelope) open() (Message, error) {
	switch {
	case e.Message != nil:
		return e.Message.open()
	case e.SpecVersion == "":
		return Message{}, errNoEnvelope
	}
	event := cloudEvent{kind: e.Type, id: e.ID, time: e.Time, data: e.Data}
	if e.DataBase64 != "" {
		var err error
		event.data, err = decodeBase64(e.DataBase64)
		if err != nil {
			return Message{}, fmt.Errorf("the CloudEvent's data_base64: %w", err)
		}
	}
	return event.open()
}

func (m *pubSubMessage) open() (Message, error) {
	data, err := decodeBase64(m.Data)
	if err != nil {
		return Message{}, fmt.Errorf("the envelope's message.data: %w", err)
	}
	return Message{ID: m.ID, Data: data, Attributes: m.Attributes}, nil
}

func (e cloudEvent) open() (Message, error) {
	if e.kind == auditEvent {
		return Message{ID: e.id, Data: e.data}, nil
	}
	var body struct {
		Message *pubSubMessage `json:"message"`
		storageObject
	}
	if err := unmarshal(e.data, &body); err != nil {
		return Message{}, fmt.Errorf("reading the CloudEvent's data: %w", err)
	}
	if eventType, ok := storageEvents[e.kind]; ok && body.Bucket != "" {
		return Message{ID: e.id, Data: e.data, Attributes: map[string]string{
			attrEventType: eventType, attrEventTime: e.time,
			attrBucket: body.Bucket, attrObject: body.Name, attrGeneration: string(body.Generation),
		}}, nil
	}
	if body.Message == nil {
		return Message{}, fmt.Errorf("the CloudEvent of type %.100q holds no Pub/Sub message, Cloud Storage object or audit entry", e.kind)
	}
	body.Message.ID = cmp.Or(body.Message.ID, e.id)
	return body.Message.open()
}

// decodeBase64 takes either alphabet, padded or not: Pub/Sub pushes one and gcloud prints the other.
func decodeBase64(text string) ([]byte, error) {
	text = strings.TrimRight(text, "=\r\n")
	data, err := base64.RawStdEncoding.DecodeString(text)
	if err != nil {
		data, err = base64.RawURLEncoding.DecodeString(text)
		if err != nil {
			return nil, errors.New("it is not base64")
		}
	}
	return data, nil
}
