%% The processes and ports that are there when a recording begins: it lists them, traces them, and
%% learns their entry points once they have run.
-module(beamline_existing).
-export([new/2, take/3, change_port_flags/5, take_named/2, meet/2, ran/2, describe_some/1]).
-export_type([existing/0, options/0]).

%% With `may_wake', each process is described at once.
-type options() :: #{
    trace := beamline_trace:trace() | undefined,
    flags := beamline_aspects:flags(),
    backend := beamline_backend:backend(),
    one_in := pos_integer(),
    may_wake := boolean(),
    takes_labels := boolean()
}.

-record(existing, {
    link :: beamline_link:link(),
    options :: options(),
    named = #{} :: #{pid() => true},
    alike = #{} :: #{term() => pos_integer()},
    undescribed = [] :: [pid()],
    n_undescribed = 0 :: non_neg_integer()
}).
-opaque existing() :: #existing{}.

-define(DESCRIBED_AT_ONCE, 20).
-define(MOST_UNDESCRIBED, 100000).

%% With nobody listed.
-spec new(beamline_link:link(), options()) -> existing().
new(Link, Options) ->
    #existing{link = Link, options = Options}.

-spec take(beamline_link:link(), beamline_select:selection(), options()) -> existing().
take(Link, Selection, #{trace := Trace, flags := {Flags, PortFlags}} = Options) ->
    Names = beamline_describe:known_names(),
    Take = fun(Add, Pid, {Batch, Existing}) ->
        case Trace =:= undefined orelse beamline_trace:set(Trace, Pid, true, Flags) of
            true ->
                {Records, Next} = list(Pid, Names, Existing),
                {lists:foldl(Add, Batch, Records), Next};
            false ->
                {Batch, Existing}
        end
    end,
    Empty = new(Link, Options),
    beamline_link:batches(Link, fun(Add, First) ->
        {Batch, _} = beamline_select:fold(
            fun(Pid, Acc) -> Take(Add, Pid, Acc) end,
            {First, Empty},
            Selection
        ),
        Batch
    end),
    change_port_flags(Link, Selection, Trace, [], PortFlags),
    garbage_collect(),
    Empty.

%% Ports that were not traced before are listed.
-spec change_port_flags(
    beamline_link:link(),
    beamline_select:selection(),
    beamline_trace:trace() | undefined,
    Before :: [beamline_trace:flag()],
    After :: [beamline_trace:flag()]
) -> ok.
change_port_flags(_, _, _, Same, Same) ->
    ok;
change_port_flags(Link, Selection, Trace, [], Flags) ->
    Traced = [
        Port
     || Port <- beamline_select:ports(Selection), beamline_trace:set(Trace, Port, true, Flags)
    ],
    beamline_link:batches(Link, fun(Add, First) ->
        lists:foldl(
            fun(Port, Batch) -> lists:foldl(Add, Batch, beamline_describe:list_port(Port)) end,
            First,
            Traced
        )
    end);
change_port_flags(_, _, Trace, Before, After) ->
    Change = fun(Who) ->
        beamline_trace:set(Trace, Who, true, After) andalso
            beamline_trace:set(Trace, Who, false, Before -- After)
    end,
    lists:foreach(Change, [
        Who
     || Who <- [new_ports | erlang:ports()], beamline_trace:is_ours(Trace, Who)
    ]).

-spec list(pid(), beamline_describe:names(), existing()) ->
    {[beamline_describe:process()], existing()}.
list(Pid, _, #existing{options = #{may_wake := true}} = Existing) ->
    Described = describe(Pid, Existing),
    {Described, lists:foldl(fun choose_caller/2, Existing, Described)};
list(Pid, Names, #existing{options = #{backend := Backend}} = Existing) ->
    Listed = beamline_describe:list(Pid, Names),
    case lists:any(fun beamline_describe:needs_description/1, Listed) of
        true -> beamline_backend:await_run(Pid, Backend);
        false -> ok
    end,
    {Listed, lists:foldl(fun choose_caller/2, Existing, Listed)}.

%% Those whose entry points are not known are alike if they have one parent.
-spec choose_caller(beamline_describe:process(), existing()) -> existing().
choose_caller(_, #existing{options = #{one_in := 1}} = Existing) ->
    Existing;
choose_caller({process, Pid, _, _, Entry, _, Parent, _, _}, #existing{alike = Alike} = Existing) ->
    #{trace := Trace, one_in := OneIn, backend := Backend} = Existing#existing.options,
    Key =
        case Entry of
            undefined -> Parent;
            _ -> Entry
        end,
    Before = maps:get(Key, Alike, 0),
    _ =
        case Before rem OneIn of
            0 -> beamline_backend:choose_caller(Pid, Backend);
            _ -> beamline_trace:set(Trace, Pid, false, [call, return_to])
        end,
    Existing#existing{alike = Alike#{Key => Before + 1}}.

%% A process that is selected by taking a name has no record of its spawn, so it is described here.
-spec take_named([beamline_select:name()], existing()) -> existing().
take_named(Names, #existing{link = Link, named = Named} = Existing) ->
    New = [Pid || Pid <- beamline_select:find(Names), not is_map_key(Pid, Named)],
    Described = lists:flatmap(fun(Pid) -> describe(Pid, Existing) end, New),
    beamline_link:records(Link, Described),
    lists:foldl(
        fun choose_caller/2,
        Existing#existing{named = maps:merge(Named, maps:from_keys(New, true))},
        Described
    ).

%% The records for one that was born between two bursts. It may never run again, so it is asked
%% for its entry point.
-spec meet(pid() | port(), existing()) -> {[tuple()], existing()}.
meet(Port, Existing) when is_port(Port) ->
    {
        [
            birth({Port, open, Owner, Driver})
         || {port, _, _, Driver, Owner} <- beamline_describe:list_port(Port)
        ],
        Existing
    };
meet(Pid, #existing{options = Options} = Existing) ->
    case list(Pid, #{}, Existing#existing{options = Options#{may_wake := false}}) of
        {[{process, _, _, _, Entry, _, Parent, _, _} = Listed], Next} ->
            Birth = birth({Pid, spawned, Parent, beamline_entry:find(Entry)}),
            {[beamline_describe:as_hint(Listed), Birth], ran(Pid, Next)};
        {[], _} ->
            {[], Existing}
    end.

-spec birth(tuple()) -> tuple().
birth(Event) -> {event, erlang:monotonic_time(), undefined, Event}.

%% It has run by itself, and has to be asked for its entry point.
-spec ran(pid(), existing()) -> existing().
ran(_, #existing{n_undescribed = ?MOST_UNDESCRIBED} = Existing) ->
    Existing;
ran(Pid, #existing{undescribed = Pids, n_undescribed = Count} = Existing) ->
    Existing#existing{undescribed = [Pid | Pids], n_undescribed = Count + 1}.

%% At each of the agent's ticks, which bounds the rate.
-spec describe_some(existing()) -> existing().
describe_some(#existing{link = Link, undescribed = Pids, n_undescribed = Count} = Existing) ->
    {Now, Later} = lists:split(min(Count, ?DESCRIBED_AT_ONCE), Pids),
    beamline_link:records(Link, [
        beamline_describe:as_hint(Process)
     || Pid <- Now, Process <- describe(Pid, Existing)
    ]),
    Existing#existing{undescribed = Later, n_undescribed = Count - length(Now)}.

-spec describe(pid(), existing()) -> [beamline_describe:process()].
describe(Pid, #existing{link = Link, options = #{takes_labels := TakesLabels}}) ->
    beamline_describe:process(Link, Pid, TakesLabels).
