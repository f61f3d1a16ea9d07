package password

import (
	"crypto/subtle"
	"strings"

	"github.com/tg123/go-htpasswd"
)

// desCrypt is the traditional crypt(3) of `htpasswd -d`: two characters of salt
// and eleven of hash. The salt alters the cipher, so crypto/des cannot compute it.
type desCrypt string

const cryptAlphabet = "./0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"

func acceptDES(text string) (htpasswd.EncodedPasswd, error) { return desCrypt(text), nil }

// MatchesPassword heeds the first eight characters only, as the format does.
func (d desCrypt) MatchesPassword(password string) bool {
	var key uint64
	for i := range min(8, len(password)) {
		key |= uint64(password[i]<<1) << (56 - 8*i)
	}
	// Each bit of the salt swaps a bit of the expanded half-block with the one 24 further on.
	var swaps uint64
	for i := range 12 {
		if strings.IndexByte(cryptAlphabet, d[i/6])>>(i%6)&1 == 1 {
			swaps |= 1 << (23 - i)
		}
	}
	block := encryptZeros(roundKeys(key), swaps)
	var hash [11]byte
	for i := range hash {
		hash[i] = cryptAlphabet[block<<(6*i)>>58]
	}
	return subtle.ConstantTimeCompare(hash[:], []byte(d[2:])) == 1
}

func roundKeys(key uint64) (keys [16]uint64) {
	const mask = 1<<28 - 1
	chosen := permute(key, 64, keyChoice1)
	left, right := chosen>>28, chosen&mask
	for round, by := range keyRotations {
		left, right = (left<<by|left>>(28-by))&mask, (right<<by|right>>(28-by))&mask
		keys[round] = permute(left<<28|right, 56, keyChoice2)
	}
	return keys
}

// encryptZeros enciphers a block of zeros 25 times. Between the passes the
// initial and final permutations cancel out.
func encryptZeros(keys [16]uint64, swaps uint64) uint64 {
	var left, right uint64
	for range 25 {
		for _, key := range keys {
			left, right = right, left^feistel(right, key, swaps)
		}
		left, right = right, left
	}
	return permute(left<<32|right, 64, finalPermutation)
}

func feistel(half, key, swaps uint64) uint64 {
	wrapped := half&1<<33 | half<<1 | half>>31
	var expanded, substituted uint64
	for box := range 8 {
		expanded = expanded<<6 | wrapped>>(28-4*box)&63
	}
	differing := (expanded>>24 ^ expanded) & swaps
	expanded ^= differing<<24 ^ differing ^ key
	for box, rows := range substitutionBoxes {
		six := expanded >> (42 - 6*box) & 63
		row, column := six>>4&2|six&1, six>>1&15
		substituted = substituted<<4 | rows[row]>>(60-4*column)&15
	}
	return permute(substituted, 32, roundPermutation)
}

// permute picks bits by their place in a word of some width, counted from 1 at the top.
func permute(word uint64, width uint8, places []uint8) (picked uint64) {
	for _, place := range places {
		picked = picked<<1 | word>>(width-place)&1
	}
	return picked
}

// The tables of FIPS 46-3. A row of a box has a hex digit for each column.
var (
	keyChoice1 = []uint8{
		57, 49, 41, 33, 25, 17, 9, 1, 58, 50, 42, 34, 26, 18, 10, 2, 59, 51, 43, 35, 27, 19, 11, 3, 60, 52, 44, 36,
		63, 55, 47, 39, 31, 23, 15, 7, 62, 54, 46, 38, 30, 22, 14, 6, 61, 53, 45, 37, 29, 21, 13, 5, 28, 20, 12, 4,
	}
	keyChoice2 = []uint8{
		14, 17, 11, 24, 1, 5, 3, 28, 15, 6, 21, 10, 23, 19, 12, 4, 26, 8, 16, 7, 27, 20, 13, 2,
		41, 52, 31, 37, 47, 55, 30, 40, 51, 45, 33, 48, 44, 49, 39, 56, 34, 53, 46, 42, 50, 36, 29, 32,
	}
	keyRotations     = [16]uint8{1, 1, 2, 2, 2, 2, 2, 2, 1, 2, 2, 2, 2, 2, 2, 1}
	roundPermutation = []uint8{
		16, 7, 20, 21, 29, 12, 28, 17, 1, 15, 23, 26, 5, 18, 31, 10, 2, 8, 24, 14, 32, 27, 3, 9, 19, 13, 30, 6, 22, 11, 4, 25,
	}
	finalPermutation = []uint8{
		40, 8, 48, 16, 56, 24, 64, 32, 39, 7, 47, 15, 55, 23, 63, 31, 38, 6, 46, 14, 54, 22, 62, 30, 37, 5, 45, 13, 53, 21, 61, 29,
		36, 4, 44, 12, 52, 20, 60, 28, 35, 3, 43, 11, 51, 19, 59, 27, 34, 2, 42, 10, 50, 18, 58, 26, 33, 1, 41, 9, 49, 17, 57, 25,
	}
	substitutionBoxes = [8][4]uint64{
		{0xE4D12FB83A6C5907, 0x0F74E2D1A6CB9538, 0x41E8D62BFC973A50, 0xFC8249175B3EA06D},
		{0xF18E6B34972DC05A, 0x3D47F28EC01A69B5, 0x0E7BA4D158C6932F, 0xD8A13F42B67C05E9},
		{0xA09E63F51DC7B428, 0xD709346A285ECBF1, 0xD6498F30B12C5AE7, 0x1AD069874FE3B52C},
		{0x7DE3069A1285BC4F, 0xD8B56F03472C1AE9, 0xA690CB7DF13E5284, 0x3F06A1D8945BC72E},
		{0x2C417AB6853FD0E9, 0xEB2C47D150FA3986, 0x421BAD78F9C5630E, 0xB8C71E2D6F09A453},
		{0xC1AF92680D34E75B, 0xAF427C9561DE0B38, 0x9EF528C3704A1DB6, 0x432C95FABE17608D},
		{0x4B2EF08D3C975A61, 0xD0B7491AE35C2F86, 0x14BDC37EAF680592, 0x6BD814A7950FE23C},
		{0xD2846FB1A93E50C7, 0x1FD8A374C56B0E92, 0x7B419CE206ADF358, 0x21E74A8DFC90356B},
	}
)
