// Package pipeline runs stages as actors that pass Arrow batches over bounded edges.
//
//	stats, err := pipeline.From(source).Via(stage, another).To(sink).Run(ctx, nil)
//
// A stage is a few plain functions (see [Stage]); this package owns the
// goroutines and channels. A stage may work on several batches at once, yet
// what it emits keeps the order of what it received, so a result never depends
// on timing.
//
// The first error, panic or cancellation stops every stage, and Run returns
// once all have stopped. Only a run that has met no error commits its sinks.
//
// A function borrows the batches that it is given, and Emit borrows too:
// whoever makes a batch releases it. Call Retain to keep one for longer.
//
// The actors are go-streams sources, flows and sinks. [Pipeline.ViaFlow] puts a
// go-streams flow between them, and a [Graph] lets them stand in any go-streams graph.
package pipeline
