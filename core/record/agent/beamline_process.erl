%% Questions about processes. Most of process_info/2's items wake it, and some walk its whole
%% mailbox. Everything here wakes nobody, but for ask/3 and what says that it uses that.
-module(beamline_process).
-export([fold/2, ask/3, is_hibernating/1, heap_bytes/1, heaps/2, with_own_bytes/1, memory/2]).

%% Walking so many messages takes about a tenth of a millisecond.
-define(LONGEST_MAILBOX_WALKED, 5000).
%% A process's own structure, about.
-define(PROCESS_BYTES, 800).
%% Two for the list, one for the tuple, and one for those that are spawned meanwhile.
-define(WORDS_PER_PID, 4).

%% Over every process. From OTP 28 on, the VM gives them one at a time.
-spec fold(fun((pid(), Acc) -> Acc), Acc) -> Acc.
fold(Fun, First) ->
    case erlang:function_exported(erlang, processes_iterator, 0) of
        true -> iterate(Fun, First, apply(erlang, processes_iterator, []));
        false -> fold_list(Fun, First)
    end.

-spec iterate(fun((pid(), Acc) -> Acc), Acc, term()) -> Acc.
iterate(Fun, Acc, Iterator) ->
    case apply(erlang, processes_next, [Iterator]) of
        {Pid, Next} -> iterate(Fun, Fun(Pid, Acc), Next);
        none -> Acc
    end.

%% On a large node the list takes megabytes, which each collection of the caller's heap would copy
%% into a fresh block. So the pids wait in a table.
-spec fold_list(fun((pid(), Acc) -> Acc), Acc) -> Acc.
fold_list(Fun, First) ->
    Table = ets:new(?MODULE, [private]),
    try
        Least = process_flag(min_heap_size, ?WORDS_PER_PID * erlang:system_info(process_count)),
        garbage_collect(),
        Last = store_pids(Table),
        _ = process_flag(min_heap_size, Least),
        garbage_collect(),
        fold(Fun, First, Table, 2, Last)
    after
        ets:delete(Table)
    end.

-spec store_pids(ets:table()) -> non_neg_integer().
store_pids(Table) ->
    Row = list_to_tuple([pids | processes()]),
    true = ets:insert(Table, Row),
    tuple_size(Row).

-spec fold(fun((pid(), Acc) -> Acc), Acc, ets:table(), pos_integer(), non_neg_integer()) -> Acc.
fold(_, Acc, _, Place, Last) when Place > Last ->
    Acc;
fold(Fun, Acc, Table, Place, Last) ->
    fold(Fun, Fun(ets:lookup_element(Table, pids, Place), Acc), Table, Place + 1, Last).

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

%% For a process with so many messages: the words of its heaps, of the part of those that is in
%% use, and of the binaries that they refer to. The VM adds up the mailbox with them, so with a long
%% one they are not known.
-spec heaps(pid(), non_neg_integer()) ->
    {non_neg_integer(), non_neg_integer(), non_neg_integer()} | unknown | gone.
heaps(_, Length) when Length > ?LONGEST_MAILBOX_WALKED ->
    unknown;
heaps(Pid, _) ->
    case process_info(Pid, garbage_collection_info) of
        {_, Info} ->
            Sum = fun(Parts) ->
                lists:sum([element(2, lists:keyfind(Part, 1, Info)) || Part <- Parts])
            end,
            {
                Sum([heap_block_size, old_heap_block_size, mbuf_size]),
                Sum([heap_size, old_heap_size, mbuf_size, stack_size]),
                Sum([bin_vheap_size, bin_old_vheap_size])
            };
        undefined ->
            gone
    end.

-spec heap_bytes(pid()) -> non_neg_integer() | unknown.
heap_bytes(Pid) ->
    case process_info(Pid, message_queue_len) of
        {_, Length} ->
            case heaps(Pid, Length) of
                {Words, _, _} -> Words * erlang:system_info(wordsize);
                unknown -> unknown;
                gone -> 0
            end;
        undefined ->
            0
    end.

%% The bytes of a process whose heaps have so many words.
-spec with_own_bytes(non_neg_integer()) -> pos_integer().
with_own_bytes(Words) ->
    Words * erlang:system_info(wordsize) + ?PROCESS_BYTES.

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
