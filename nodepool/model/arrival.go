package model

// Arrival is a large batch that has been accepted whole, and whose jobs are made a part at a time. Their ids are kept
// for them, and until then name no job.
type Arrival struct {
	First JobID // the id of entry 0
	At    Time
	Parts []Part // those that are left, in order; never empty
}

// Part is some entries of a batch.
type Part struct {
	Number   int32
	Entries  []int32   // their places in the batch, rising
	Requests []Request // as accepted, with their defaults filled in
	// Joined is set if its jobs share room with those of the part before. Nothing is handed out between the two, since
	// it would only be taken back.
	Joined bool
}

// PartID names a part of an Arrival.
type PartID struct {
	First  JobID
	Number int32
}
