%% Questions about one process. Most of process_info/2's items wake it, and some walk its whole
%% mailbox. Everything here wakes nobody, but for ask/3 and what says that it uses that.
-module(beamline_process).
-export([ask/3, is_hibernating/1, heap_bytes/1, memory/2]).

%% Walking so many messages takes about a tenth of a millisecond.
-define(LONGEST_MAILBOX_WALKED, 5000).
%% A process's own structure, about.
-define(PROCESS_BYTES, 800).

%% Wakes it. The note that goes with the question keeps that run out of the process's work.
-spec ask(beamline_link:link(), pid(), list()) -> list() | undefined.
ask(Link, Pid, Items) ->
    Before = erlang:monotonic_time(),
    Answer = process_info(Pid, Items),
    beamline_link:event(Link, Before, {Pid, asked, erlang:monotonic_time() - Before}),
    Answer.

%% Hibernating shrinks a heap to what it holds, and waking a traced one makes it grow again.
-spec is_hibernating(pid()) -> boolean().
is_hibernating(Pid) ->
    case process_info(Pid, [status, heap_size]) of
        [{status, waiting}, {heap_size, Words}] ->
            Words < element(2, erlang:system_info(min_heap_size)) orelse
                not lists:member(Words, erlang:system_info(heap_sizes));
        _ ->
            false
    end.

%% The VM adds up the mailbox with the heaps, so with a long one this is not known.
-spec heap_bytes(pid()) -> non_neg_integer() | unknown.
heap_bytes(Pid) ->
    case process_info(Pid, message_queue_len) of
        {_, Length} when Length > ?LONGEST_MAILBOX_WALKED ->
            unknown;
        _ ->
            Parts = [heap_block_size, old_heap_block_size, mbuf_size],
            Words = [Size || {_, Info} <- [process_info(Pid, garbage_collection_info)],
                             {Part, Size} <- Info, lists:member(Part, Parts)],
            lists:sum(Words) * erlang:system_info(wordsize)
    end.

%% It uses ask/3 for a process with a short mailbox, since only that counts the messages.
-spec memory(beamline_link:link(), pid()) -> non_neg_integer() | unknown | gone.
memory(Link, Pid) ->
    case process_info(Pid, message_queue_len) of
        undefined ->
            gone;
        {_, Length} when Length > 0, Length =< ?LONGEST_MAILBOX_WALKED ->
            case ask(Link, Pid, [memory]) of
                [{memory, Bytes}] -> Bytes;
                undefined -> gone
            end;
        _ ->
            case heap_bytes(Pid) of
                unknown -> unknown;
                Bytes -> Bytes + ?PROCESS_BYTES
            end
    end.
