// Package durability holds only tests: of loss of power, failing and full disks, damage, backups and the stored format.
//
// The sweeps try a seeded sample of their cases. With DIRECTLOAD_SWEEP=all they
// try every one, and with DIRECTLOAD_SWEEP set to a number they take that seed.
package durability
