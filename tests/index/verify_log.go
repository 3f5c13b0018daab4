// Verifies a copy of an index's log with Go's checksum database code, which shares nothing with Symbolon.
//
// Usage: verify_log LOG_FOLDER VERIFIER_KEY [OLDER_CHECKPOINT...]
package main

import (
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"
)

type tiles struct{ folder string }

func (tiles) Height() int                     { return 8 }
func (tiles) SaveTiles([]tlog.Tile, [][]byte) {}

func (t tiles) ReadTiles(wanted []tlog.Tile) ([][]byte, error) {
	var contents [][]byte
	for _, tile := range wanted {
		contents = append(contents, t.read(tile))
	}
	return contents, nil
}

// Go's paths name the height, and call the entries "data". C2SP's do neither.
func (t tiles) read(tile tlog.Tile) []byte {
	path := strings.NewReplacer("tile/8/data", "tile/entries", "tile/8/", "tile/").Replace(tile.Path())
	return must(os.ReadFile(filepath.Join(t.folder, path)))
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		fmt.Println("refused:", err)
		os.Exit(1)
	}
}

func treeIn(text string) tlog.Tree {
	var origin, root string
	var size int64
	must(fmt.Sscan(text, &origin, &size, &root))
	return tlog.Tree{N: size, Hash: must(tlog.ParseHash(root))}
}

func main() {
	log := tiles{os.Args[1]}
	keys := note.VerifierList(must(note.NewVerifier(os.Args[2])))
	tree := treeIn(must(note.Open(must(os.ReadFile(filepath.Join(log.folder, "checkpoint"))), keys)).Text)
	hashes := tlog.TileHashReader(tree, log)
	var bundle []byte
	for number := int64(0); number < tree.N; number++ {
		if number%256 == 0 {
			width := 256
			if tree.N-number < 256 {
				width = int(tree.N - number)
			}
			bundle = log.read(tlog.Tile{H: 8, L: -1, N: number / 256, W: width})
		}
		end := 2 + int(binary.BigEndian.Uint16(bundle))
		proof := must(tlog.ProveRecord(tree.N, number, hashes))
		check(tlog.CheckRecord(proof, tree.N, tree.Hash, number, tlog.RecordHash(bundle[2:end])))
		bundle = bundle[end:]
	}
	for _, path := range os.Args[3:] {
		older := treeIn(string(must(os.ReadFile(path))))
		check(tlog.CheckTree(must(tlog.ProveTree(tree.N, older.N, hashes)), tree.N, tree.Hash, older.N, older.Hash))
	}
	fmt.Println("verified", tree.N)
}
