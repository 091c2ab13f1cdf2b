%% The ends of spans, from the calls that mark them, where there is no NIF to make them. Only the
%% keys that the table of libraries names are read.
-module(beamline_spans).
-export([new/1, see/2, count_calls_under_way/1]).
-export_type([spans/0]).
-include("beamline_event.hrl").

-record(spans, {
    libraries :: [map()],
    functions :: [mfa()],
    marks :: [binary()],
    calls_under_way = 0 :: integer(),
    %% By the start of each library's events.
    names = #{} :: #{list() => #{term() => true}}
}).
-opaque spans() :: #spans{}.

%% As in core/record/span-limits.h.
-define(LONGEST_NAME_PART, 200).
-define(MOST_NAMES_OF_A_LIBRARY, 500).
-define(METHODS, [
    <<"GET">>,
    <<"POST">>,
    <<"PUT">>,
    <<"PATCH">>,
    <<"DELETE">>,
    <<"HEAD">>,
    <<"OPTIONS">>,
    <<"CONNECT">>,
    <<"TRACE">>
]).

-spec new(beamline_agent:settings()) -> spans().
new(#{libraries := Libraries, span_functions := Functions, span_probes := Marks}) ->
    #spans{libraries = Libraries, functions = Functions, marks = Marks}.

-spec count_calls_under_way(spans()) -> integer().
count_calls_under_way(#spans{calls_under_way = Count}) -> Count.

%% Gives the data of the event that it makes, if it makes one.
-spec see(beamline_event:event(), spans()) -> {[list()], spans()}.
see(#event{tag = gate, subject = Pid, data = [{Module, Name, Arguments}]}, Spans) ->
    see_function(Pid, {Module, Name, length(Arguments)}, start, false, Spans);
see(#event{tag = left, subject = Pid, data = [Function, How]}, Spans) ->
    see_function(Pid, Function, stop, How =:= exception_from, Spans);
see(#event{data = [{dyntrace, put_tag, [Tag]}]}, Spans) ->
    {[[{tag, probe, erlang:phash2(Tag), 0, false}, [dyntrace], []]], Spans};
see(#event{data = [{dyntrace, _, Arguments}]}, #spans{marks = Marks} = Spans) ->
    {see_probe(Arguments, Marks), Spans};
see(#event{subject = Pid, data = [{telemetry, _, [Name, Measurements, Metadata]}]}, Spans) when
    length(Name) > 0
->
    {Event, Phase} =
        case lists:last(Name) of
            Last when Last =:= start; Last =:= stop; Last =:= exception ->
                {lists:droplast(Name), Last};
            _ ->
                {Name, whole}
        end,
    Fitting = [Row || Row <- Spans#spans.libraries, fits(Row, Event, Phase, Metadata)],
    case lists:all(fun erlang:is_atom/1, Name) andalso Fitting of
        [#{role := Role} = Library | _] when Role =/= none ->
            Facts = facts(Library, Phase, {Pid, Event}, Measurements, Metadata),
            name(
                Facts,
                Event,
                [Part || Phase =:= start orelse Phase =:= whole, Part <- parts(Library, Metadata)],
                Library,
                Spans
            );
        _ ->
            {[], Spans}
    end;
see(_, Spans) ->
    {[], Spans}.

-spec see_function(pid(), mfa(), start | stop, boolean(), spans()) -> {[list()], spans()}.
see_function(Pid, Function, Phase, HasFailed, #spans{calls_under_way = Count} = Spans) ->
    Facts = {Phase, function, erlang:phash2({Pid, Function}), 0, HasFailed},
    case {lists:member(Function, Spans#spans.functions), Phase} of
        {false, _} -> {[], Spans};
        {true, start} -> {[[Facts, Function, []]], Spans#spans{calls_under_way = Count + 1}};
        {true, stop} -> {[[Facts, Function, []]], Spans#spans{calls_under_way = Count - 1}}
    end.

%% Where the second argument is the mark, the first is taken as the id of the request.
-spec see_probe(list(), [binary()]) -> [list()].
see_probe([First | Rest], Marks) ->
    Next = lists:sublist(Rest, 1),
    case {find_mark(spell(First), Marks), [find_mark(spell(Second), Marks) || Second <- Next]} of
        {{Phase, Mark}, _} ->
            [
                [
                    {Phase, probe, 0, lists:sum([erlang:phash2(Second) || Second <- Next]), false},
                    [dyntrace],
                    [Mark]
                ]
            ];
        {none, [{Phase, Mark}]} ->
            [[{Phase, probe, erlang:phash2(First), 0, false}, [dyntrace], [Mark]]];
        _ ->
            []
    end.

-spec find_mark(binary(), [binary()]) -> {start | stop, binary()} | none.
find_mark(Text, [Text | _]) -> {start, Text};
find_mark(Text, [Start, Text | _]) -> {stop, Start};
find_mark(Text, [_, _ | Marks]) -> find_mark(Text, Marks);
find_mark(_, _) -> none.

-spec spell(term()) -> binary().
spell(Number) when is_integer(Number) -> integer_to_binary(Number);
spell(Atom) when is_atom(Atom) -> atom_to_binary(Atom);
spell(Text) ->
    try
        iolist_to_binary(Text)
    catch
        error:badarg -> <<>>
    end.

-spec fits(map(), list(), atom(), term()) -> boolean().
fits(#{event := Start, only_when := When, duration := Duration}, Event, Phase, Metadata) ->
    IsSo =
        case When of
            [Path, [Value]] -> follow([Path], Metadata) =:= [Value];
            _ -> When =:= []
        end,
    IsSo andalso (Duration =/= []) =:= (Phase =:= whole) andalso
        lists:prefix(lists:append(Start), Event).

%% The values at those of the paths that the nested maps have.
-spec follow([[atom()]], term()) -> list().
follow(Paths, Map) ->
    Step = fun(Key, Found) -> [Value || #{Key := Value} <- Found] end,
    lists:append([lists:foldl(Step, [Map], Path) || Path <- Paths]).

-spec facts(map(), atom(), {pid(), list()}, term(), term()) -> tuple().
facts(
    #{role := Role, id := Id, status := Status, duration := Own},
    Phase,
    {Pid, Event},
    Measurements,
    Metadata
) ->
    Key =
        case {follow(Id, Metadata), follow([[telemetry_span_context]], Metadata)} of
            {[], [Context]} -> Context;
            {Ids, _} -> {Pid, lists:sublist(Ids, 1)}
        end,
    Durations = [Time || Time <- follow(Own ++ [[duration]], Measurements), is_integer(Time)],
    HasFailed =
        Phase =:= exception orelse lists:any(fun is_failure/1, follow(Status, Metadata)) orelse
            follow([[error]], Metadata) -- [nil, undefined, false] =/= [],
    End =
        case Phase of
            exception -> stop;
            _ -> Phase
        end,
    {End, Role, erlang:phash2({Key, Event}), hd(Durations ++ [0]), HasFailed}.

%% OTP 29 cannot load a string in a binary pattern that OTP 25 compiled.
-spec is_failure(term()) -> boolean().
is_failure(Status) when binary_part(Status, 0, 1) =:= <<"5">> -> true;
is_failure(Status) when is_integer(Status) -> Status >= 500;
is_failure(Result) when element(1, Result) =:= error -> true;
is_failure(Other) -> Other =:= error.

%% A client chooses its method, and could write anything there.
-spec parts(map(), term()) -> list().
parts(#{name := Paths}, Metadata) ->
    [
        beamline_shape:label(Part)
     || Path <- Paths,
        Part <- follow([Path], Metadata),
        is_atom(Part) orelse
            (is_binary(Part) andalso byte_size(Part) =< ?LONGEST_NAME_PART andalso
                (lists:last(Path) =/= method orelse lists:member(Part, ?METHODS)))
    ].

%% Both ends of a span have to agree on its event, so that is admitted on its own.
-spec name(tuple(), list(), list(), map(), spans()) -> {[list()], spans()}.
name(Facts, Event, Parts, #{event := Start}, #spans{names = Names} = Spans) ->
    Own = admit({Event, Parts}, admit({Event, []}, maps:get(Start, Names, #{}))),
    Data =
        case Own of
            #{{Event, Parts} := _} -> [Facts, Event, Parts];
            #{{Event, []} := _} -> [Facts, Event, ['(others)']];
            _ -> [Facts, lists:append(Start), ['(others)']]
        end,
    {[Data], Spans#spans{names = Names#{Start => Own}}}.

-spec admit(term(), #{term() => true}) -> #{term() => true}.
admit(Name, Names) when map_size(Names) < ?MOST_NAMES_OF_A_LIBRARY -> Names#{Name => true};
admit(_, Names) -> Names.
