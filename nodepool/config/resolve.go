// Package config reads, checks and resolves the configuration document.
package config

// Resolved is a valid document in the form that the scheduler uses. It is immutable.
type Resolved struct {
	Pools   []*Pool  // in document order
	Classes []*Rules // in document order, without the abstract ones
}
