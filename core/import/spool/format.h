/* The spool: what one node sends while it is recorded. The tracer NIF includes this, so it uses no GLib.
 *
 * After the signature come frames: a 32-bit length, a type and a payload. Numbers are
 * big-endian, as in Erlang's external term format. */
#pragma once

#define BL_SPOOL_SIGNATURE "BEAMLINE SPOOL 2\n"
#define BL_SPOOL_MAX_FRAME_BYTES (64U << 20)

enum {
  BL_FRAME_RECORDS = 'T', /* a list of tuples, in the external term format */
  BL_FRAME_PIECE = 'B',   /* a block's 32-bit number, 1 if the piece ends the block, and its next bytes */
  BL_FRAME_WARNING = 'W', /* a code, a line feed and a sentence that follows the node's name */
  BL_FRAME_PROBES =
      'X', /* the 64-bit time by which they had been printed, and whole lines of a probe script */
  BL_FRAME_READY = 'R', /* a line each: the back end, the node's name, its creation, and the mode */
  /* These are for the driver, and are not spooled. */
  BL_FRAME_NODE = 'N',    /* from a bridge: the name of the node that a new channel is for */
  BL_FRAME_QUIT = 'Q',    /* likewise: the channel has closed */
  BL_FRAME_PULSE = 'P',   /* the 64-bit number of events so far */
  BL_FRAME_FAILURE = 'F', /* a sentence */
  BL_FRAME_LIMIT = 'L',   /* the one that ended the recording: duration, size, rate or memory */
  BL_FRAME_DROPPED = 'D', /* the 64-bit number of events that were too large for a block */
  BL_FRAME_END = 'E',
};

/* A block holds events of one thread, and needs no other block. An event is a 16-bit length, a varint and a
 * tuple. The varint is twice the nanoseconds since the block's last event, zigzagged, and one more for an
 * event from before the recording began. A length with the top bit set gives the thread's scheduler. */
enum { BL_BLOCK_BYTES = 64 << 10, BL_PIECE_HEADER_BYTES = 5, BL_SCHEDULER_MARK = 0x8000 };

/* A message's event ends with a digest of it, of 32 bits and signed. Its lowest bit says that the message is
 * shared rather than copied. For a message that was not read through, it is unsigned and has this added. */
#define BL_DIGEST_IS_UNREAD (1LL << 32)

/* The tuple is in the external format, with these in place of the terms that have long spellings. Each stands
 * for one whole term. */
enum {
  BL_TOKEN_DEFINE = 1,  /* a 16-bit slot, a 16-bit length and the term, which the slot then stands for */
  BL_TOKEN_BYTES = 2,   /* how many bytes it shares with the last of its kind, a 16-bit length and the rest */
  BL_TOKEN_SLOT = 0x80, /* this bit set in a 16-bit slot */
};
enum { BL_BLOCK_SLOTS = 4096, BL_TOKEN_MAX_BYTES = 2100 };
