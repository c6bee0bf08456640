// Package dpbeam adds up rows for dphist on a cluster, with Apache Beam.
//
// A pipeline makes one pass over the rows and produces only true sums, so any of its
// work may be done twice. The process that launched it runs the same driver as the
// dphist command, which adds noise, charges the ledger and publishes, once.
//
// The runner's shuffle and its metrics hold true data, and need the protection that
// the input has.
package dpbeam
