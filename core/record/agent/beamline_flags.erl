%% Takes the trace flags off between two bursts, and puts them back. Births and exits are not seen
%% meanwhile, so it compares who was there before with who is there afterwards.
-module(beamline_flags).
-export([turn_off/2, turn_on/5]).
-export_type([known/0]).

%% A table of the processes and ports that were there: true for those that were traced.
-opaque known() :: ets:table().

%% Our priority is high, so after so many it leaves the scheduler to the node for a moment.
-define(CHANGED_AT_ONCE, 400).

%% These two give the nanoseconds that they worked first.
-spec turn_off(beamline_trace:trace(), beamline_select:selection()) -> {integer(), known()}.
turn_off(Trace, Selection) ->
    Known = ets:new(?MODULE, [private]),
    IsEveryone = beamline_select:is_everyone(Selection),
    IsTraced = fun
        (Who) when is_pid(Who) ->
            not beamline_select:is_own(Who, Selection) andalso
                beamline_trace:flag_bits(Who) =/= 0 andalso
                (IsEveryone orelse beamline_trace:is_ours(Trace, Who));
        (Who) ->
            beamline_trace:is_ours(Trace, Who)
    end,
    TurnOff = fun(Who, Acc) ->
        _ =
            case IsTraced(Who) of
                true ->
                    beamline_trace:set(Trace, Who, false, [all]) andalso
                        ets:insert(Known, {Who, true});
                false ->
                    IsEveryone orelse ets:insert(Known, {Who, false})
            end,
        Acc
    end,
    {Work, ok} = fold(TurnOff, ok),
    {Work, Known}.

%% `Meet' gives the records for one that has been born since.
-spec turn_on(
    beamline_link:link(),
    beamline_trace:trace(),
    {beamline_select:selection(), beamline_aspects:flags()},
    known(),
    {fun((pid() | port(), Acc) -> {[tuple()], Acc}), Acc}
) -> {integer(), Acc}.
turn_on(Link, Trace, {Selection, Flags}, Known, {Meet, First}) ->
    TurnOn = fun(Who) ->
        is_free(Trace, Who) andalso beamline_trace:set(Trace, Who, true, flags_of(Who, Flags))
    end,
    Visit = fun(Who, Acc) ->
        case ets:take(Known, Who) of
            [{_, WasTraced}] ->
                _ =
                    WasTraced andalso not TurnOn(Who) andalso has_gone(Who) andalso
                        ets:insert(Known, {Who, true}),
                Acc;
            [] when is_atom(Who) ->
                Acc;
            [] ->
                case takes_newborn(Who, Selection, Flags) andalso is_free(Trace, Who) of
                    true -> admit(Link, Who, Meet(Who, Acc), TurnOn);
                    false -> Acc
                end
        end
    end,
    Result = fold(Visit, First),
    beamline_link:batches(Link, fun(Add, Batch) ->
        Tell = fun
            ({Who, true}, Told) -> Add(gone(Who), Told);
            (_, Told) -> Told
        end,
        ets:foldl(Tell, Batch, Known)
    end),
    ets:delete(Known),
    Result.

%% Its birth is dated before its first event.
-spec admit(beamline_link:link(), pid() | port(), {[tuple()], Acc}, fun((term()) -> boolean())) ->
    Acc.
admit(Link, Who, {Records, Acc}, TurnOn) ->
    case TurnOn(Who) of
        true -> beamline_link:records(Link, Records);
        false -> ok
    end,
    Acc.

-spec gone(pid() | port()) -> tuple().
gone(Who) -> {event, erlang:monotonic_time(), undefined, {Who, gone, 0}}.

-spec has_gone(term()) -> boolean().
has_gone(Pid) when is_pid(Pid) -> process_info(Pid, status) =:= undefined;
has_gone(Port) when is_port(Port) -> erlang:port_info(Port, id) =:= undefined;
has_gone(_) -> false.

-spec takes_newborn(pid() | port(), beamline_select:selection(), beamline_aspects:flags()) ->
    boolean().
takes_newborn(Who, Selection, Flags) ->
    flags_of(Who, Flags) =/= [] andalso beamline_select:takes_newborn(Who, Selection).

-spec flags_of(term(), beamline_aspects:flags()) -> [beamline_trace:flag()].
flags_of(Who, {_, OfPorts}) when is_port(Who); Who =:= new_ports -> OfPorts;
flags_of(_, {OfProcesses, _}) -> OfProcesses.

%% Another tool may have begun to trace it, or it may have been born with our flags.
-spec is_free(beamline_trace:trace(), term()) -> boolean().
is_free(Trace, Who) ->
    (is_pid(Who) andalso beamline_trace:flag_bits(Who) =:= 0) orelse
        beamline_trace:is_free(Trace, Who).

%% Over those to come, and then over all who are there.
-spec fold(fun((term(), Acc) -> Acc), Acc) -> {integer(), Acc}.
fold(Fun, First) ->
    Since = erlang:monotonic_time(),
    Others = [new_processes, new_ports | erlang:ports()],
    OfOthers = lists:foldl(fun(Who, State) -> step(Fun, Who, State) end, {1, 0, First}, Others),
    {_, Rested, Last} = beamline_process:fold(
        fun(Pid, State) -> step(Fun, Pid, State) end, OfOthers
    ),
    {erlang:monotonic_time() - Since - Rested, Last}.

-spec step(fun((term(), Acc) -> Acc), term(), {pos_integer(), integer(), Acc}) ->
    {pos_integer(), integer(), Acc}.
step(Fun, Who, {Count, Rested, Acc}) ->
    {Count + 1, Rested + rest(Count rem ?CHANGED_AT_ONCE), Fun(Who, Acc)}.

%% Gives how long it rested.
-spec rest(non_neg_integer()) -> integer().
rest(0) ->
    Since = erlang:monotonic_time(),
    receive
    after 1 -> erlang:monotonic_time() - Since
    end;
rest(_) ->
    0.
