import { Random } from "../core/random.js";

/** The same values for the same seed. The generator is a counter run through MurmurHash3's finaliser. */
export function seededRandom(seed: number): Random {
  const mix = (value: number): number => {
    let bits = Math.imul(value ^ (value >>> 16), 0x85ebca6b);
    bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
    return bits ^ (bits >>> 16);
  };
  const key = mix(seed + 1);
  let counter = 0;
  return new Random((bytes) => {
    for (let index = 0; index < bytes.length; index++) bytes[index] = mix(mix(++counter) ^ key);
  });
}
