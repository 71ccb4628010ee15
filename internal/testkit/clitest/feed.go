package clitest

import (
	"encoding/json"
	"time"
)

// FeedMessage is a recorded message of a Cloud Asset feed.
type FeedMessage struct {
	Asset           Asset  `json:"asset"`
	PriorAsset      Asset  `json:"priorAsset,omitzero"`
	PriorAssetState string `json:"priorAssetState,omitempty"`
	Deleted         bool   `json:"deleted,omitempty"`
	Window          struct {
		StartTime time.Time `json:"startTime"`
	} `json:"window"`
}

// Asset is a resource at one time.
type Asset struct {
	Name       string          `json:"name"`
	AssetType  string          `json:"assetType"`
	Resource   json.RawMessage `json:"resource"`
	Ancestors  []string        `json:"ancestors"`
	UpdateTime time.Time       `json:"updateTime"`
}

// Feed moves recorded messages to new times. It holds when each asset last changed, by name.
type Feed map[string]time.Time

// Date returns the message as if its change happened at the given time. The prior asset gets the
// time of the change before.
func (f Feed) Date(m FeedMessage, at time.Time) FeedMessage {
	if m.PriorAsset.Name != "" {
		m.PriorAsset.UpdateTime = f[m.Asset.Name]
	}
	at = at.UTC()
	m.Asset.UpdateTime, m.Window.StartTime, f[m.Asset.Name] = at, at, at
	return m
}
