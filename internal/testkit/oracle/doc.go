// Package oracle checks the findings against real plans. Each case in testdata/oracle is a history
// of states and feed messages, with what Terraform then planned to do to each label.
// scripts/record-oracle.sh records the cases again.
package oracle
