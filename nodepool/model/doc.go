// Package model holds the facts that Berth stores about jobs, processes and machines, and the words in
// which the API tells of them. It decides nothing, and knows nothing of how the scheduler keeps them.
package model
