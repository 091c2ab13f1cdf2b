%% Counts a trace's figures with binary_to_term/1 and plain lists, sharing nothing with Beamline.
%% It knows only processes that are born and exit within the trace, and prints a line for each figure:
%%   <0.85.0> running_ns 125000
-module(oracle).

-export([main/1]).

-type event() :: {Time :: integer(), Tag :: atom(), Data :: [term()]}.

-spec main([string()]) -> no_return().
main([Path]) ->
    {ok, Bytes} = file:read_file(Path),
    Records = [binary_to_term(Payload) || <<0, Size:32, Payload:Size/binary>> <= Bytes],
    io:format("all records ~b~n", [length(Records)]),
    BySubject = lists:foldr(fun({Subject, Event}, Map) -> maps:put(Subject, [Event | maps:get(Subject, Map, [])], Map) end,
                            #{}, lists:flatmap(fun events/1, Records)),
    _ = [io:format("~p ~s ~b~n", [Pid, Key, Value])
         || {Pid, Events} <- maps:to_list(BySubject), is_pid(Pid), {Key, Value} <- figures(lists:keysort(1, Events))],
    halt(0).

-spec events(tuple()) -> [{term(), event()}].
events({profile, Subject, State, _Where, Time}) ->
    [{Subject, {nanoseconds(Time), State, []}}];
events(Record) when element(1, Record) =:= trace_ts ->
    [trace_ts, Subject, Tag | Rest] = tuple_to_list(Record),
    Time = nanoseconds(lists:last(Rest)),
    [{hd(Rest), {Time, spawned, []}} || Tag =:= spawn] ++ [{Subject, {Time, Tag, lists:droplast(Rest)}}];
events(_Record) ->
    [].

-spec nanoseconds(erlang:timestamp() | integer()) -> integer().
nanoseconds({Mega, Seconds, Micro}) -> ((Mega * 1000000 + Seconds) * 1000000 + Micro) * 1000;
nanoseconds(Time) -> Time.

-spec figures([event()]) -> [{atom(), integer()}].
figures(Events) ->
    case {lists:keyfind(spawned, 2, Events), lists:keyfind(exit, 2, Events)} of
        {{Born, _, _}, {Exited, _, _}} -> figures([Event || {Time, _, _} = Event <- Events, Time =< Exited], Born, Exited);
        _ -> []
    end.

-spec figures([event()], integer(), integer()) -> [{atom(), integer()}].
figures(Events, Born, Exited) ->
    Runs = spans(Events, [in, in_exiting], [out, out_exiting, out_exited, exit]),
    Collections = spans(Events, [gc_start, gc_minor_start, gc_major_start], [gc_end, gc_minor_end, gc_major_end]),
    Active = union(lists:sort(Runs ++ spans([{Born, active, []} | Events], [active], [inactive, exit]))),
    Schedulers = [Number || {_, in, Data} <- Events, Number <- Data, is_integer(Number), Number > 0],
    Sent = [Message || {_, Tag, [Message | _]} <- Events, Tag =:= send orelse Tag =:= send_to_non_existing_process],
    Received = [Message || {_, 'receive', [Message | _]} <- Events],
    [{lifetime_ns, Exited - Born}, {running_ns, total(Runs)}, {gc_ns, total(Collections)},
     {migrations, changes(Schedulers)}, {sent, length(Sent)}, {sent_bytes, bytes(Sent)},
     {received, length(Received)}, {received_bytes, bytes(Received)}]
        ++ [Figure || lists:keymember(active, 2, Events),
                      Figure <- [{active_ns, total(Active)}, {runnable_ns, total(Active) - total(Runs)},
                                 {waiting_ns, Exited - Born - total(Active)}]].

-spec spans([event()], [atom()], [atom()]) -> [{integer(), integer()}].
spans(Events, Openers, Closers) ->
    Until = fun(Tags, Rest) -> lists:dropwhile(fun({_, Tag, _}) -> not lists:member(Tag, Tags) end, Rest) end,
    Opened = Until(Openers, Events),
    case {Opened, Until(Closers, Opened)} of
        {[{From, _, _} | _], [{To, _, _} | Later]} -> [{From, To} | spans(Later, Openers, Closers)];
        _ -> []
    end.

-spec union([{integer(), integer()}]) -> [{integer(), integer()}].
union([{From, To}, {NextFrom, NextTo} | Rest]) when NextFrom =< To -> union([{From, max(To, NextTo)} | Rest]);
union([Span | Rest]) -> [Span | union(Rest)];
union([]) -> [].

-spec total([{integer(), integer()}]) -> integer().
total(Spans) ->
    lists:sum([To - From || {From, To} <- Spans]).

-spec changes([integer()]) -> non_neg_integer().
changes([Same, Same | Rest]) -> changes([Same | Rest]);
changes([_, Next | Rest]) -> 1 + changes([Next | Rest]);
changes(_) -> 0.

-spec bytes([term()]) -> integer().
bytes(Messages) ->
    lists:sum([byte_size(term_to_binary(Message)) || Message <- Messages]).
